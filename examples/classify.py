"""The program that wrote pad-token.log."""

from transformers import AutoModelForSequenceClassification, AutoTokenizer

model_name = "distilbert/distilgpt2"
tokenizer = AutoTokenizer.from_pretrained(model_name)
model = AutoModelForSequenceClassification.from_pretrained(model_name, num_labels=2)

reviews = ["Loved it.", "Two hours that I will never get back."]
batch = tokenizer(reviews, padding=True, return_tensors="pt")
print(model(**batch).logits)
