import json

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import Dataset

# The description that datasets 4 stores in a Parquet file with a list column.
features = {"input_ids": {"_type": "List", "feature": {"_type": "Value", "dtype": "int64"}}}
table = pa.table({"input_ids": [[1, 2, 3], [4]]})
path = "train.parquet"
pq.write_table(table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})}), path)

dataset = Dataset.from_parquet(path)


def check():
    assert list(dataset["input_ids"]) == [[1, 2, 3], [4]], "rows were lost"
