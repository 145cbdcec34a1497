from concurrent.futures import ProcessPoolExecutor


def tokenize(row):
    return row["text"]


if __name__ == "__main__":
    with ProcessPoolExecutor(1) as pool:
        list(pool.map(tokenize, [{}]))
