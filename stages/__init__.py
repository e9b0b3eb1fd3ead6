"""One module for each DVC stage: read parameters, call the library, write files."""

from pipeline.core.processes import limit_spinning

limit_spinning()  # here, because a stage's first lines import torch
