"""The network, and the layers that bodies and heads are made of."""
