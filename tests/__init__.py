import gc

from autograder.common.limits import IMPORT_GC_THRESHOLD

gc.set_threshold(IMPORT_GC_THRESHOLD)
