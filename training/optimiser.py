"""Muon for the hidden matrices, where it needs far fewer steps than Adam, which takes the rest.

PyTorch's own Muon takes its rate as a plain number, which a recorded step could not change.
"""

from __future__ import annotations

from feed import PRECISION
from torch import Tensor, nn

MOMENTUM, ADAM_MOMENTUM, ADAM_MEMORY = 0.95, 0.9, 0.99
WEIGHT_DECAY = 0.02
NEURAL_SHARE = 0.45  # Of the rate. `neural` is small and long trained, so larger steps only jostle it.


def orthogonalised(matrix: Tensor) -> Tensor:
    """Brings the singular values close to one, by the Newton-Schulz iteration of Jordan et al."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = (matrix / (matrix.square().sum().sqrt() + 1e-12)).to(PRECISION)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix.float()


class Optimiser:
    def __init__(self, network: nn.Module) -> None:
        self.parameters = dict(network.named_parameters())
        # For each parameter, the running means of its gradient and of that squared.
        self.moments = {name: part.new_zeros(2, *part.shape) for name, part in self.parameters.items()}

    def step(self, rate: Tensor) -> None:
        """The rate must start near zero, since the means do."""
        for name, parameter in self.parameters.items():
            gradient, (mean, square) = parameter.grad, self.moments[name]
            assert gradient is not None
            if "weight" in name and "readout" not in name:
                update = orthogonalised(gradient.lerp(mean.lerp_(gradient, 1 - MOMENTUM), MOMENTUM))
                update = update * 0.2 * max(parameter.shape) ** 0.5 + WEIGHT_DECAY * parameter
            else:
                square.lerp_(gradient.square(), 1 - ADAM_MEMORY)
                update = mean.lerp_(gradient, 1 - ADAM_MOMENTUM) / (square.sqrt() + 1e-8)
            parameter.addcmul_(update, rate, value=-NEURAL_SHARE if name.startswith("neural") else -1)
