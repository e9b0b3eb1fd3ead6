"""The paper's own figures, as printed in its Tables 1 and 2."""

# Slice by slice, (EM, F1) in percent.
_SLICES = ("arithmetic", "span", "full", "test")
_ROWS = {
    "simple_baseline": ((27.78, 27.96), (43.95, 51.21), (33.69, 36.48)),
    "simple_bilstm": ((7.32, 7.44), (16.10, 19.09), (9.81, 10.81)),
    "simple_ne": ((34.01, 34.20), (43.55, 50.75), (37.50, 40.30)),
    "simple_bert": ((30.63, 30.75), (46.95, 55.03), (36.69, 39.77)),
    "simple_ne_bert": ((34.73, 34.78), (46.76, 53.74), (39.16, 41.82)),
    "naqanet": ((44.55, 44.79), (50.69, 60.17), (46.75, 49.87), (44.24, 47.24)),
    "cnaqanet": ((49.43, 49.64), (53.07, 60.73), (50.46, 53.87), (48.86, 52.09)),
}
MODELS = frozenset(_ROWS)
MORE_NUMBERS = 19.8  # percent, on the training set (section 2.1)


def paper_score(model: str, slice_name: str, metric: str) -> float | None:
    pair = dict(zip(_SLICES, _ROWS.get(model, ()), strict=False)).get(slice_name)
    return pair[("em", "f1").index(metric)] if pair else None
