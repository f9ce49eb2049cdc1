"""Data in svmlight format, and the model files of LIBSVM and LIBLINEAR."""

from ._liblinear import dump_liblinear_model, load_liblinear_model
from ._libsvm import dump_libsvm_model, load_libsvm_model
from ._svmlight import dump_svmlight_file, load_svmlight_file, load_svmlight_files

__all__ = [
    "dump_liblinear_model",
    "dump_libsvm_model",
    "dump_svmlight_file",
    "load_liblinear_model",
    "load_libsvm_model",
    "load_svmlight_file",
    "load_svmlight_files",
]
