import argparse

argparse.ArgumentParser().parse_args(["--local-rank=0"])
