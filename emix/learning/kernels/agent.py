"""The compiled agent network as one differentiable torch function, and as an actor for rollouts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from emix.envs.protocol import EnvSpec
from emix.learning.episodes import Batch
from emix.learning.kernels.gru import CANDIDATE, PLANES, RECURRENT, RESET, UPDATE
from emix.learning.kernels.matmul import LANES, Floats
from emix.learning.kernels.unroll import act, unroll_backward, unroll_forward


def unroll(batch: Batch, parameters: Sequence[Tensor]) -> Tensor:
    """Return the outputs, [S, N, A], of the agent that has these parameters."""
    differentiable = torch.is_grad_enabled() and any(parameter.requires_grad for parameter in parameters)
    return _Unroll.apply(batch, differentiable, *parameters)


class _Unroll(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, batch: Batch, differentiable: bool, *parameters: Tensor) -> Tensor:
        slots = batch.slots_per_episode
        starts = (slots.cumsum() - slots)[np.argsort(-slots, kind="stable")]
        alive = (slots > np.arange(slots.max())[:, None]).sum(1)
        weights = _arrange(parameters)
        n_inputs, width = weights[0].shape
        # Without a backward pass, room for three steps ensures that no step overwrites the one before it.
        rows = (slots.sum() if differentiable else 3 * len(slots)) * batch.obs.shape[1]
        inputs, tape = _aligned(rows, n_inputs), _aligned(PLANES * rows, width)
        outputs = torch.empty(batch.available.shape)
        obs, actions = batch.obs.contiguous().numpy(), batch.actions.contiguous().numpy()
        unroll_forward(obs, actions, starts, alive, weights, inputs, tape, outputs.numpy())
        ctx.save_for_backward(*parameters)
        ctx.record = starts, alive, inputs, tape
        return outputs

    @staticmethod
    def backward(ctx: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        starts, alive, inputs, tape = ctx.record
        _, _, w_ih, w_hh, _, _, w_out, _ = ctx.saved_tensors
        width = w_out.shape[1]
        w_gates = torch.cat([w_ih, w_hh]).view(6, width, width).numpy()
        shapes = (inputs.shape[1], width), w_gates.shape, (PLANES, 1, width), w_out.shape
        d_in, d_gates, d_bias, d_out = gradients = [torch.zeros(shape) for shape in shapes]
        arrays = tuple(gradient.numpy() for gradient in gradients)
        d_output = d_outputs[0].contiguous().numpy()
        unroll_backward(d_output, starts, alive, w_gates, w_out.detach().numpy(), inputs, tape, arrays)
        return (
            None,
            None,
            d_in[:-1].T,
            d_in[-1],
            *d_gates.view(2, -1, width),
            torch.cat([d_bias[RESET, 0], d_bias[UPDATE, 0], d_bias[CANDIDATE, 0]]),
            torch.cat([d_bias[RESET, 0], d_bias[UPDATE, 0], d_bias[RECURRENT, 0]]),
            d_out,
            d_outputs[0].flatten(0, 1).sum(0),
        )


class CompiledActor:
    def __init__(self, spec: EnvSpec, parameters: Sequence[Tensor], episodes: int) -> None:
        self.weights = _arrange(parameters)
        self.hidden = np.zeros((episodes, spec.n_agents, self.weights[0].shape[1]), np.float32)
        self.outputs = np.zeros((episodes, spec.n_agents, spec.n_actions), np.float32)

    def __call__(self, obs: np.ndarray, previous_actions: np.ndarray, active: np.ndarray) -> np.ndarray:
        act(obs, previous_actions, active, self.weights, self.hidden, self.outputs)
        return self.outputs


def _arrange(parameters: Sequence[Tensor]) -> tuple[Floats, ...]:
    """Copy the parameters into the layout that `step_forward` describes."""
    fc1_w, fc1_b, w_ih, w_hh, b_ih, b_hh, fc2_w, fc2_b = (p.detach().numpy() for p in parameters)
    n_actions, width = fc2_w.shape
    w_in, w_gates = _aligned(fc1_w.shape[1] + 1, width), _aligned(6, width, width)
    w_in[:-1], w_in[-1] = fc1_w.T, fc1_b
    w_gates[:3], w_gates[3:] = (w.reshape(3, width, width).transpose(0, 2, 1) for w in (w_ih, w_hh))
    b_gates = np.concatenate([b_ih, b_hh, np.zeros(width, np.float32)]).reshape(7, 1, width)
    b_gates[:2] += b_gates[3:5]
    out = np.zeros((width + 1, -(-n_actions // LANES) * LANES), np.float32)
    out[:-1, :n_actions], out[-1, :n_actions] = fc2_w.T, fc2_b
    return w_in, w_gates, b_gates, out[:-1], out[-1:]


def _aligned(*shape: int) -> Floats:
    return torch.empty(shape).numpy()
