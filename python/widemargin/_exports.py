"""The names that `widemargin` offers. A line here registers an estimator, also with `load`, ONNX and the reference."""

from ._base.persistence import load as load
from ._machines.bayesian import BayesianSVC as BayesianSVC
from ._machines.clustering import SupportVectorClustering as SupportVectorClustering
from ._machines.from_sklearn import from_sklearn as from_sklearn
from ._machines.joint import CrammerSingerSVC as CrammerSingerSVC
from ._machines.joint import GenSVM as GenSVM
from ._machines.joint import LeeLinWahbaSVC as LeeLinWahbaSVC
from ._machines.least_squares import LSSVC as LSSVC
from ._machines.least_squares import LSSVR as LSSVR
from ._machines.linear_one_class import LinearOneClassSVM as LinearOneClassSVM
from ._machines.linear_svc import LinearSVC as LinearSVC
from ._machines.linear_svc import l1_min_c as l1_min_c
from ._machines.linear_svr import LinearSVR as LinearSVR
from ._machines.one_class import OneClassSVM as OneClassSVM
from ._machines.pegasos import PegasosSVC as PegasosSVC
from ._machines.privileged import PrivilegedSVC as PrivilegedSVC
from ._machines.svc import SVC as SVC
from ._machines.svc import NuSVC as NuSVC
from ._machines.svdd import SVDD as SVDD
from ._machines.svr import SVR as SVR
from ._machines.svr import NuSVR as NuSVR
from ._machines.transductive import TransductiveSVC as TransductiveSVC
from ._machines.virtual import VirtualSVC as VirtualSVC
from .structured import StructuredSVM as StructuredSVM
