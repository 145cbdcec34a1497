import io

import sentencepiece

file = io.BytesIO()
sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(["a cat"]), model_writer=file, model_type="char")
tokenizer = sentencepiece.SentencePieceProcessor(model_proto=file.getvalue())
ids = [-200, *tokenizer.encode("a cat")]
text = tokenizer.decode(ids)


def check():
    assert text == "a cat"
