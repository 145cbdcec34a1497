from pydantic import BaseModel


class Params(BaseModel):
    rate: float = 0.1


names = list(Params.model_fields)


def check():
    assert names == ["rate"], "the fields differ"
