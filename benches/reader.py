"""Times the svmlight reader and writer beside scikit-learn's, and prints the seconds as CSV."""

import argparse
import os
from functools import partial

import sklearn.datasets

import widemargin.io
from compare import seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="a data file in svmlight format")
    path = parser.parse_args().file
    X, y = widemargin.io.load_svmlight_file(path)
    for module in (widemargin.io, sklearn.datasets):
        print(f"{module.__name__},load,{seconds(partial(module.load_svmlight_file, path)):.3f}")
        print(f"{module.__name__},dump,{seconds(partial(module.dump_svmlight_file, X, y, os.devnull)):.3f}")


if __name__ == "__main__":
    main()
