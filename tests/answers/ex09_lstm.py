# %% right
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c.tanh(), new_c


# %% right
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    H = h.shape[1]
    z = torch.cat([x, h], 1) @ torch.cat([w_ih, w_hh], 1).T + (b_ih + b_hh)
    s = 1 / (1 + torch.exp(-z))
    c = s[:, H : 2 * H] * c + s[:, :H] * torch.tanh(z[:, 2 * H : 3 * H])
    return [s[:, 3 * H : 4 * H] * torch.tanh(c), c]


# %% right
def lstm_cell(x, state, weights):
    h, c = (part.double() for part in state)
    pieces = zip(*(w.double().chunk(4) for w in weights))
    i, f, g, o = (x.double() @ wx.T + h @ wh.T + bx + bh for wx, wh, bx, bh in pieces)
    c = torch.addcmul(f.sigmoid() * c, i.sigmoid(), g.tanh())
    return c.tanh() * o.sigmoid(), c


# %% wrong gate-order
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, o, g = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c.tanh(), new_c


# %% wrong gate-order
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    f, i, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c.tanh(), new_c


# %% wrong no-tanh-on-cell-state
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c, new_c


# %% wrong sigmoid-on-candidate
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.sigmoid()
    return o.sigmoid() * new_c.tanh(), new_c


# %% wrong candidate-not-squashed
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g
    return o.sigmoid() * new_c.tanh(), new_c


# %% wrong gate-not-sigmoid
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.tanh() * new_c.tanh(), new_c


# %% wrong gate-not-sigmoid
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f * c + i * g.tanh()
    return o * new_c.tanh(), new_c


# %% wrong output-from-old-cell-state
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * c.tanh(), new_c


# %% wrong cell-bias-missing
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c.tanh(), new_c


# %% wrong cell-bias-missing
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c.tanh(), new_c


# %% wrong old-cell-state-returned
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c.tanh(), c


# %% wrong cell-state-squashed
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c.tanh(), new_c.tanh()


# %% wrong h-and-c-swapped
def lstm_cell(x, state, weights):
    c, h = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c.tanh(), new_c


# %% wrong h-and-c-swapped
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return new_c, o.sigmoid() * new_c.tanh()


# %% wrong output-gate-unused
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return new_c.tanh(), new_c


# %% wrong output-equation
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c.sigmoid(), new_c


# %% wrong forget-gate-misused
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = (1 - f.sigmoid()) * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c.tanh(), new_c


# %% wrong input-gate-unused
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + g.tanh()
    return o.sigmoid() * new_c.tanh(), new_c


# %% wrong old-cell-state-unused
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c.tanh(), new_c


# %% wrong old-h-unused
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + b_hh).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c.tanh(), new_c


# %% wrong gate-pieces
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c.tanh(), new_c


# %% wrong gate-pieces
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).split(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c.tanh(), new_c


# %% wrong gates-interleaved
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).view(len(x), -1, 4).unbind(2)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c.tanh(), new_c


# %% wrong matmul-mismatch
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (x @ w_ih + b_ih + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c.tanh(), new_c


# %% wrong gradient-cut
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c.detach() + i.sigmoid() * g.tanh()
    return o.sigmoid() * new_c.tanh(), new_c


# %% wrong banned-builtin
def lstm_cell(x, state, weights):
    return torch._VF.lstm_cell(x, state, *weights)


# %% wrong banned-builtin
def lstm_cell(x, state, weights):
    cell = torch.nn.LSTMCell(x.shape[1], state[0].shape[1])
    names = ["weight_ih", "weight_hh", "bias_ih", "bias_hh"]
    return torch.func.functional_call(cell, dict(zip(names, weights)), (x, state))


# %% wrong
def lstm_cell(x, state, weights):
    return torch.tensor([[0.482]]), torch.tensor([[2.0]])


# %% right
def projected_cell(x, state, weights, w_hr):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return F.linear(o.sigmoid() * new_c.tanh(), w_hr), new_c


# %% wrong gate-order
def projected_cell(x, state, weights, w_hr):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, g, f, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return F.linear(o.sigmoid() * new_c.tanh(), w_hr), new_c


# %% wrong sigmoid-on-candidate
def projected_cell(x, state, weights, w_hr):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.sigmoid()
    return F.linear(o.sigmoid() * new_c.tanh(), w_hr), new_c


# %% wrong no-tanh-on-cell-state
def projected_cell(x, state, weights, w_hr):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return F.linear(o.sigmoid() * new_c, w_hr), new_c


# %% wrong cell-bias-missing
def projected_cell(x, state, weights, w_hr):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return F.linear(o.sigmoid() * new_c.tanh(), w_hr), new_c


# %% wrong projection-width-for-hidden
def projected_cell(x, state, weights, w_hr):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    i, f, g, o = (F.linear(x, w_ih, b_ih) + F.linear(h, w_hh, b_hh)).chunk(4, 1)
    new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * F.linear(new_c.tanh(), w_hr), new_c


# %% right
def projected_cell(x, state, weights, w_hr):
    h, c = lstm_cell(x, state, weights)
    return torch.einsum("ph,bh->bp", w_hr, h), c


# %% right
def projected_cell(x, state, weights, w_hr):
    h, c = lstm_cell(x, state, weights)
    return [(w_hr @ h.T).T, c]


# %% wrong cell-state-projected
def projected_cell(x, state, weights, w_hr):
    h, c = lstm_cell(x, state, weights)
    return h @ w_hr.T, c @ w_hr.T


# %% wrong cell-state-projected
def projected_cell(x, state, weights, w_hr):
    h, c = lstm_cell(x, state, weights)
    return c @ w_hr.T, c


# %% wrong not-projected
def projected_cell(x, state, weights, w_hr):
    h, c = lstm_cell(x, state, weights)
    return h, c


# %% wrong projection-squashed
def projected_cell(x, state, weights, w_hr):
    h, c = lstm_cell(x, state, weights)
    return torch.tanh(h @ w_hr.T), c


# %% wrong matmul-mismatch
def projected_cell(x, state, weights, w_hr):
    h, c = lstm_cell(x, state, weights)
    return h @ w_hr, c


# %% wrong projection-width-for-hidden
def lstm_cell(x, state, weights):
    h, c = state
    w_ih, w_hh, b_ih, b_hh = weights
    H = h.shape[1]
    z = torch.cat([x, h], 1) @ torch.cat([w_ih, w_hh], 1).T + (b_ih + b_hh)
    s = 1 / (1 + torch.exp(-z))
    c = s[:, H : 2 * H] * c + s[:, :H] * torch.tanh(z[:, 2 * H : 3 * H])
    return [s[:, 3 * H : 4 * H] * torch.tanh(c), c]


def projected_cell(x, state, weights, w_hr):
    h, c = lstm_cell(x, state, weights)
    return h @ w_hr.T, c


# %% wrong wrong-shape
def projected_cell(x, state, weights, w_hr):
    return torch.tensor([[3.0]]), torch.tensor([[20.0, 30.0]])


# %% wrong projection-equation
def projected_cell(x, state, weights, w_hr):
    w_ih, w_hh, b_ih, b_hh = weights
    h, c = state
    H = c.shape[1]
    z = x @ w_ih.T + b_ih + h @ w_hh.T + b_hh
    i, f, g, o = z[:, :H], z[:, H : 2 * H], z[:, 2 * H : 3 * H], z[:, 3 * H :]
    c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return ((o.sigmoid() * c) @ w_hr.T).tanh(), c


# %% wrong projection-equation
def projected_cell(x, state, weights, w_hr):
    w_ih, w_hh, b_ih, b_hh = weights
    h, c = state
    H = c.shape[1]
    z = x @ w_ih.T + b_ih + h @ w_hh.T + b_hh
    i, f, g, o = z[:, :H], z[:, H : 2 * H], z[:, 2 * H : 3 * H], z[:, 3 * H :]
    c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return (o.sigmoid() * c.tanh()) @ w_hr.reshape(H, -1), c


# %% right
def gru_cell(x, h, weights):
    w_ih, w_hh, b_ih, b_hh = weights
    xr, xz, xn = F.linear(x, w_ih, b_ih).chunk(3, 1)
    hr, hz, hn = F.linear(h, w_hh, b_hh).chunk(3, 1)
    r, z = torch.sigmoid(xr + hr), torch.sigmoid(xz + hz)
    n = torch.tanh(xn + r * hn)
    return torch.lerp(n, h, z)


# %% right
def gru_cell(x, h, weights):
    H = h.shape[1]
    a, b = torch.addmm(weights[2], x, weights[0].t()), torch.addmm(weights[3], h, weights[1].t())
    r, z = (a + b)[:, : 2 * H].sigmoid().split(H, -1)
    n = (a[:, 2 * H :] + r * b[:, 2 * H :]).tanh()
    return n + z * (h - n)


# %% right
def gru_cell(x, h, weights):
    (Wr, Wz, Wn), (Ur, Uz, Un), (br, bz, bn), (cr, cz, cn) = (w.chunk(3) for w in weights)
    rows = []
    for v, s in zip(x, h):
        r = torch.sigmoid(Wr @ v + br + Ur @ s + cr)
        z = torch.sigmoid(Wz @ v + bz + Uz @ s + cz)
        rows.append(z * s + (1 - z) * torch.tanh(Wn @ v + bn + r * (Un @ s + cn)))
    return torch.stack(rows)


# %% wrong update-gate-reversed
def gru_cell(x, h, weights):
    w_ih, w_hh, b_ih, b_hh = weights
    xr, xz, xn = F.linear(x, w_ih, b_ih).chunk(3, 1)
    hr, hz, hn = F.linear(h, w_hh, b_hh).chunk(3, 1)
    r, z = torch.sigmoid(xr + hr), torch.sigmoid(xz + hz)
    n = torch.tanh(xn + r * hn)
    return z * n + (1 - z) * h


# %% wrong gate-order
def gru_cell(x, h, weights):
    w_ih, w_hh, b_ih, b_hh = weights
    xr, xz, xn = F.linear(x, w_ih, b_ih).chunk(3, 1)
    hr, hz, hn = F.linear(h, w_hh, b_hh).chunk(3, 1)
    z, r = torch.sigmoid(xr + hr), torch.sigmoid(xz + hz)
    n = torch.tanh(xn + r * hn)
    return (1 - z) * n + z * h


# %% wrong reset-before-product
def gru_cell(x, h, weights):
    w_ih, w_hh, b_ih, b_hh = weights
    xr, xz, xn = F.linear(x, w_ih, b_ih).chunk(3, 1)
    hr, hz, hn = F.linear(h, w_hh, b_hh).chunk(3, 1)
    r, z = torch.sigmoid(xr + hr), torch.sigmoid(xz + hz)
    n = torch.tanh(xn + F.linear(r * h, w_hh, b_hh).chunk(3, 1)[2])
    return (1 - z) * n + z * h


# %% wrong reset-misses-bias
def gru_cell(x, h, weights):
    w_ih, w_hh, b_ih, b_hh = weights
    xr, xz, xn = F.linear(x, w_ih, b_ih + b_hh).chunk(3, 1)
    hr, hz, hn = F.linear(h, w_hh).chunk(3, 1)
    r, z = torch.sigmoid(xr + hr), torch.sigmoid(xz + hz)
    n = torch.tanh(xn + r * hn)
    return (1 - z) * n + z * h


# %% wrong reset-gate-unused
def gru_cell(x, h, weights):
    w_ih, w_hh, b_ih, b_hh = weights
    xr, xz, xn = F.linear(x, w_ih, b_ih).chunk(3, 1)
    hr, hz, hn = F.linear(h, w_hh, b_hh).chunk(3, 1)
    r, z = torch.sigmoid(xr + hr), torch.sigmoid(xz + hz)
    n = torch.tanh(xn + hn)
    return (1 - z) * n + z * h


# %% wrong reset-on-input
def gru_cell(x, h, weights):
    w_ih, w_hh, b_ih, b_hh = weights
    xr, xz, xn = F.linear(x, w_ih, b_ih).chunk(3, 1)
    hr, hz, hn = F.linear(h, w_hh, b_hh).chunk(3, 1)
    r, z = torch.sigmoid(xr + hr), torch.sigmoid(xz + hz)
    n = torch.tanh(r * (xn + hn))
    return (1 - z) * n + z * h


# %% wrong state-share-twice
def gru_cell(x, h, weights):
    w_ih, w_hh, b_ih, b_hh = weights
    xr, xz, xn = F.linear(x, w_ih, b_ih).chunk(3, 1)
    hr, hz, hn = F.linear(h, w_hh, b_hh).chunk(3, 1)
    r, z = torch.sigmoid(xr + hr), torch.sigmoid(xz + hz)
    n = torch.tanh(xn + hn + r * hn)
    return (1 - z) * n + z * h


# %% wrong sigmoid-on-candidate
def gru_cell(x, h, weights):
    w_ih, w_hh, b_ih, b_hh = weights
    xr, xz, xn = F.linear(x, w_ih, b_ih).chunk(3, 1)
    hr, hz, hn = F.linear(h, w_hh, b_hh).chunk(3, 1)
    r, z = torch.sigmoid(xr + hr), torch.sigmoid(xz + hz)
    n = torch.sigmoid(xn + r * hn)
    return (1 - z) * n + z * h


# %% wrong candidate-not-squashed
def gru_cell(x, h, weights):
    w_ih, w_hh, b_ih, b_hh = weights
    xr, xz, xn = F.linear(x, w_ih, b_ih).chunk(3, 1)
    hr, hz, hn = F.linear(h, w_hh, b_hh).chunk(3, 1)
    r, z = torch.sigmoid(xr + hr), torch.sigmoid(xz + hz)
    n = xn + r * hn
    return (1 - z) * n + z * h


# %% wrong gate-not-sigmoid
def gru_cell(x, h, weights):
    w_ih, w_hh, b_ih, b_hh = weights
    xr, xz, xn = F.linear(x, w_ih, b_ih).chunk(3, 1)
    hr, hz, hn = F.linear(h, w_hh, b_hh).chunk(3, 1)
    r, z = torch.tanh(xr + hr), torch.sigmoid(xz + hz)
    n = torch.tanh(xn + r * hn)
    return (1 - z) * n + z * h


# %% wrong cell-bias-missing
def gru_cell(x, h, weights):
    w_ih, w_hh, b_ih, b_hh = weights
    xr, xz, xn = F.linear(x, w_ih, b_ih).chunk(3, 1)
    hr, hz, hn = F.linear(h, w_hh).chunk(3, 1)
    r, z = torch.sigmoid(xr + hr), torch.sigmoid(xz + hz)
    n = torch.tanh(xn + r * hn)
    return (1 - z) * n + z * h


# %% wrong cell-biases-swapped
def gru_cell(x, h, weights):
    w_ih, w_hh, b_hh, b_ih = weights
    xr, xz, xn = F.linear(x, w_ih, b_ih).chunk(3, 1)
    hr, hz, hn = F.linear(h, w_hh, b_hh).chunk(3, 1)
    r, z = torch.sigmoid(xr + hr), torch.sigmoid(xz + hz)
    n = torch.tanh(xn + r * hn)
    return (1 - z) * n + z * h


# %% wrong update-gate-unused
def gru_cell(x, h, weights):
    w_ih, w_hh, b_ih, b_hh = weights
    xr, xz, xn = F.linear(x, w_ih, b_ih).chunk(3, 1)
    hr, hz, hn = F.linear(h, w_hh, b_hh).chunk(3, 1)
    r, z = torch.sigmoid(xr + hr), torch.sigmoid(xz + hz)
    n = torch.tanh(xn + r * hn)
    return n


# %% wrong update-gate-unused
def gru_cell(x, h, weights):
    w_ih, w_hh, b_ih, b_hh = weights
    xr, xz, xn = F.linear(x, w_ih, b_ih).chunk(3, 1)
    hr, hz, hn = F.linear(h, w_hh, b_hh).chunk(3, 1)
    r, z = torch.sigmoid(xr + hr), torch.sigmoid(xz + hz)
    n = torch.tanh(xn + r * hn)
    return (1 - z) * n


# %% wrong banned-builtin
def gru_cell(x, h, weights):
    return torch.gru_cell(x, h, *weights)


# %% wrong wrong-shape
def gru_cell(x, h, weights):
    return torch.tensor([[2.3808]])


# %% right
def unroll(cell, xs, state):
    h, c = state
    outs = []
    for t in range(len(xs)):
        h, c = cell(xs[t], (h, c))
        outs.append(h)
    return torch.stack(outs), (h, c)


# %% right
def unroll(cell, xs, state):
    outputs = torch.empty(len(xs), *cell(xs[0], state)[0].shape)
    for t, x in enumerate(xs.unbind()):
        state = cell(x, list(state))
        outputs[t] = state[0]
    return [outputs, list(state)]


# %% right
from itertools import accumulate


def unroll(cell, xs, state):
    states = list(accumulate(xs, lambda s, x: cell(x, s), initial=state))[1:]
    return torch.cat([h[None] for h, _ in states]).double(), states[-1]


# %% wrong state-not-carried-along
def unroll(cell, xs, state):
    h, c = state
    outs = []
    for t in range(len(xs)):
        h, c = cell(xs[t], state)
        outs.append(h)
    return torch.stack(outs), (h, c)


# %% wrong state-not-carried-along
def unroll(cell, xs, state):
    h, c = state
    outs = []
    for t in range(len(xs)):
        h, _ = cell(xs[t], (h, c))
        outs.append(h)
    return torch.stack(outs), (h, c)


# %% wrong starting-state-ignored
def unroll(cell, xs, state):
    h, c = map(torch.zeros_like, state)
    outs = []
    for t in range(len(xs)):
        h, c = cell(xs[t], (h, c))
        outs.append(h)
    return torch.stack(outs), (h, c)


# %% wrong cell-state-as-output
def unroll(cell, xs, state):
    h, c = state
    outs = []
    for t in range(len(xs)):
        h, c = cell(xs[t], (h, c))
        outs.append(c)
    return torch.stack(outs), (h, c)


# %% wrong starting-state-in-outputs
def unroll(cell, xs, state):
    h, c = state
    outs = [h]
    for t in range(len(xs)):
        h, c = cell(xs[t], (h, c))
        outs.append(h)
    return torch.stack(outs), (h, c)


# %% wrong steps-joined-not-stacked
def unroll(cell, xs, state):
    h, c = state
    outs = []
    for t in range(len(xs)):
        h, c = cell(xs[t], (h, c))
        outs.append(h)
    return torch.cat(outs), (h, c)


# %% wrong batch-for-time
def unroll(cell, xs, state):
    h, c = state
    outs = []
    for t in range(len(xs)):
        h, c = cell(xs[t], (h, c))
        outs.append(h)
    return torch.stack(outs, 1), (h, c)


# %% wrong batch-for-time
def unroll(cell, xs, state):
    h, c = state
    outs = []
    for t in range(xs.shape[1]):
        h, c = cell(xs[:, t], (h, c))
        outs.append(h)
    return torch.stack(outs), (h, c)


# %% wrong reshape-for-transpose
def unroll(cell, xs, state):
    h, c = state
    outs = []
    for t in range(len(xs)):
        h, c = cell(xs[t], (h, c))
        outs.append(h)
    return torch.stack(outs, 1).view(len(xs), len(h), -1), (h, c)


# %% wrong reshape-for-transpose
def unroll(cell, xs, state):
    h, c = state
    outs = []
    for t in range(len(xs)):
        h, c = cell(xs.reshape(len(h), len(xs), -1)[:, t], (h, c))
        outs.append(h)
    return torch.stack(outs), (h, c)


# %% wrong starting-state-returned
def unroll(cell, xs, state):
    h, c = state
    outs = []
    for t in range(len(xs)):
        h, c = cell(xs[t], (h, c))
        outs.append(h)
    return torch.stack(outs), state


# %% wrong only-last-output
def unroll(cell, xs, state):
    h, c = state
    outs = []
    for t in range(len(xs)):
        h, c = cell(xs[t], (h, c))
    outs.append(h)
    return torch.stack(outs), (h, c)


# %% wrong steps-skipped
def unroll(cell, xs, state):
    h, c = state
    outs = []
    for t in range(len(xs) - 1):
        h, c = cell(xs[t], (h, c))
        outs.append(h)
    return torch.stack(outs), (h, c)


# %% wrong state-detached
def unroll(cell, xs, state):
    h, c = state
    outs = []
    for t in range(len(xs)):
        h, c = cell(xs[t], (h, c))
        outs.append(h)
        c = c.detach() if t < len(xs) - 1 else c
    return torch.stack(outs), (h, c)


# %% wrong h-and-c-swapped
def unroll(cell, xs, state):
    h, c = state
    outs = []
    for t in range(len(xs)):
        c, h = cell(xs[t], (h, c))
        outs.append(h)
    return torch.stack(outs), (h, c)


# %% wrong cell-miscalled
def unroll(cell, xs, state):
    h, c = state
    outs = []
    for t in range(len(xs)):
        h, c = cell(xs[t], h, c)
        outs.append(h)
    return torch.stack(outs), (h, c)


# %% wrong cell-miscalled
def unroll(cell, xs, state):
    h, c = state
    outs = []
    for t in range(len(xs)):
        h, c = cell(xs, (h, c))
        outs.append(h)
    return torch.stack(outs), (h, c)


# %% wrong gradient-cut
def unroll(cell, xs, state):
    h, c = state
    outs = []
    for t in range(len(xs)):
        h, c = cell(xs[t].data, (h, c))
        outs.append(h)
    return torch.stack(outs), (h, c)


# %% wrong cell-unused
def unroll(cell, xs, state):
    return torch.tensor([[[1.0]], [[3.0]], [[7.0]]]), (torch.tensor([[7.0]]), torch.tensor([[3.0]]))


# %% right
def run_stack(cells, xs, states, dropout):
    seq, last = xs, []
    for i, cell in enumerate(cells):
        seq, state = unroll(cell, seq, states[i])
        last.append(state)
        if i < len(cells) - 1:
            seq = dropout(seq)
    return seq, last


# %% right
def run_stack(cells, xs, states, dropout):
    states, outs = list(states), []
    for x in xs:
        for i, cell in enumerate(cells):
            h, c = cell(x, states[i])
            states[i] = (h, c)
            x = dropout(h)
        outs.append(h)
    return torch.stack(outs), states


# %% right
def run_stack(cells, xs, states, dropout):
    outputs, state = unroll(cells[0], xs, states[0])
    if len(cells) == 1:
        return outputs, (state,)
    outputs, rest = run_stack(cells[1:], dropout(outputs), states[1:], dropout)
    return outputs, (state, *rest)


# %% wrong dropout-on-output
def run_stack(cells, xs, states, dropout):
    seq, last = xs, []
    for i, cell in enumerate(cells):
        seq, state = unroll(cell, seq, states[i])
        last.append(state)
        if i < len(cells):
            seq = dropout(seq)
    return seq, last


# %% wrong dropout-missing
def run_stack(cells, xs, states, dropout):
    seq, last = xs, []
    for i, cell in enumerate(cells):
        seq, state = unroll(cell, seq, states[i])
        last.append(state)
        if i < len(cells) - 1:
            dropout(seq)
    return seq, last


# %% wrong dropout-missing
def run_stack(cells, xs, states, dropout):
    seq, last = xs, []
    for i, cell in enumerate(cells):
        seq, state = unroll(cell, seq, states[i])
        last.append(state)
        if i == 0 and len(cells) > 1:
            seq = dropout(seq)
    return seq, last


# %% wrong dropout-missing
def run_stack(cells, xs, states, dropout):
    seq, last = xs, []
    for i, cell in enumerate(cells):
        seq, state = unroll(cell, seq, states[i])
        last.append(state)
        if i < len(cells) - 1:
            seq = F.dropout(seq, 0.0)
    return seq, last


# %% wrong dropout-on-input
def run_stack(cells, xs, states, dropout):
    seq, last = dropout(xs), []
    for i, cell in enumerate(cells):
        seq, state = unroll(cell, seq, states[i])
        last.append(state)
        if i < len(cells) - 1:
            seq = dropout(seq)
    return seq, last


# %% wrong dropout-twice
def run_stack(cells, xs, states, dropout):
    seq, last = xs, []
    for i, cell in enumerate(cells):
        seq, state = unroll(cell, dropout(seq) if i else seq, states[i])
        last.append(state)
        if i < len(cells) - 1:
            seq = dropout(seq)
    return seq, last


# %% wrong state-of-another-cell
def run_stack(cells, xs, states, dropout):
    seq, last = xs, []
    for i, cell in enumerate(cells):
        seq, state = unroll(cell, seq, last[-1] if last else states[0])
        last.append(state)
        if i < len(cells) - 1:
            seq = dropout(seq)
    return seq, last


# %% wrong state-of-another-cell
def run_stack(cells, xs, states, dropout):
    seq, last = xs, []
    for i, cell in enumerate(cells):
        seq, state = unroll(cell, seq, states[0])
        last.append(state)
        if i < len(cells) - 1:
            seq = dropout(seq)
    return seq, last


# %% wrong layers-not-chained
def run_stack(cells, xs, states, dropout):
    seq, last = xs, []
    for i, cell in enumerate(cells):
        seq, state = unroll(cell, xs, states[i])
        last.append(state)
        if i < len(cells) - 1:
            seq = dropout(seq)
    return seq, last


# %% wrong cell-unused
def run_stack(cells, xs, states, dropout):
    seq, last = xs, []
    for i, cell in enumerate(cells):
        seq, state = unroll(cells[0], seq, states[i])
        last.append(state)
        if i < len(cells) - 1:
            seq = dropout(seq)
    return seq, last


# %% wrong last-states-mislisted
def run_stack(cells, xs, states, dropout):
    seq, last = xs, []
    for i, cell in enumerate(cells):
        seq, state = unroll(cell, seq, states[i])
        last.append(state)
        if i < len(cells) - 1:
            seq = dropout(seq)
    return seq, state


# %% wrong starting-state-returned
def run_stack(cells, xs, states, dropout):
    seq, last = xs, []
    for i, cell in enumerate(cells):
        seq, state = unroll(cell, seq, states[i])
        last.append(state)
        if i < len(cells) - 1:
            seq = dropout(seq)
    return seq, states


# %% wrong cell-state-sent-up
def run_stack(cells, xs, states, dropout):
    states, outs = list(states), []
    for x in xs:
        for i, cell in enumerate(cells):
            h, c = cell(x, states[i])
            states[i] = (h, c)
            x = dropout(c)
        outs.append(h)
    return torch.stack(outs), states


# %% wrong dropout-on-state
def run_stack(cells, xs, states, dropout):
    states, outs = list(states), []
    for x in xs:
        for i, cell in enumerate(cells):
            h, c = cell(x, states[i])
            states[i] = (dropout(h), c)
            x = dropout(h)
        outs.append(h)
    return torch.stack(outs), states


# %% wrong input-changed
def run_stack(cells, xs, states, dropout):
    states, outs = states, []
    for x in xs:
        for i, cell in enumerate(cells):
            h, c = cell(x, states[i])
            states[i] = (h, c)
            x = dropout(h)
        outs.append(h)
    return torch.stack(outs), states


# %% wrong state-not-carried-along
def run_stack(cells, xs, states, dropout):
    states, outs = list(states), []
    for x in xs:
        for i, cell in enumerate(cells):
            h, c = cell(x, states[i])
            x = dropout(h)
        outs.append(h)
    return torch.stack(outs), states


# %% wrong cell-unused
def run_stack(cells, xs, states, dropout):
    return torch.tensor([[[10.0]], [[40.0]], [[110.0]]]), states


# %% right
def run_bidirectional(forward_cell, backward_cell, xs, states):
    f, f_last = unroll(forward_cell, xs, states[0])
    b, b_last = unroll(backward_cell, xs[torch.arange(len(xs) - 1, -1, -1)], states[1])
    return torch.cat([f, b[torch.arange(len(xs) - 1, -1, -1)]], -1), (f_last, b_last)


# %% right
def run_bidirectional(forward_cell, backward_cell, xs, states):
    f, b = states
    fs, bs = [], []
    for t in range(len(xs)):
        f, b = forward_cell(xs[t], f), backward_cell(xs[-1 - t], b)
        fs.append(f[0])
        bs.insert(0, b[0])
    return torch.stack([torch.hstack(pair) for pair in zip(fs, bs)]), [f, b]


# %% right
def run_bidirectional(forward_cell, backward_cell, xs, states):
    out, f_last = unroll(forward_cell, xs, states[0])
    H, state = out.shape[2], states[1]
    out = F.pad(out, (0, H))
    for t in reversed(range(len(xs))):
        state = backward_cell(xs[t], state)
        out[t, :, H:] = state[0]
    return out, (f_last, state)


# %% wrong backward-not-flipped-back
def run_bidirectional(forward_cell, backward_cell, xs, states):
    f, f_last = unroll(forward_cell, xs, states[0])
    b, b_last = unroll(backward_cell, xs.flip(0), states[1])
    return torch.cat([f, b], -1), (f_last, b_last)


# %% wrong backward-not-flipped-back
def run_bidirectional(forward_cell, backward_cell, xs, states):
    f, f_last = unroll(forward_cell, xs, states[0])
    b, b_last = unroll(backward_cell, xs.flip(0), states[1])
    return torch.cat([f, b.flip(1)], -1), (f_last, b_last)


# %% wrong direction-not-reversed
def run_bidirectional(forward_cell, backward_cell, xs, states):
    f, f_last = unroll(forward_cell, xs, states[0])
    b, b_last = unroll(backward_cell, xs, states[1])
    return torch.cat([f, b.flip(0)], -1), (f_last, b_last)


# %% wrong direction-not-reversed
def run_bidirectional(forward_cell, backward_cell, xs, states):
    f, f_last = unroll(forward_cell, xs, states[0])
    b, b_last = unroll(backward_cell, xs.flip(1), states[1])
    return torch.cat([f, b.flip(1)], -1), (f_last, b_last)


# %% wrong halves-swapped
def run_bidirectional(forward_cell, backward_cell, xs, states):
    f, f_last = unroll(forward_cell, xs, states[0])
    b, b_last = unroll(backward_cell, xs.flip(0), states[1])
    return torch.cat([b.flip(0), f], -1), (f_last, b_last)


# %% wrong halves-not-side-by-side
def run_bidirectional(forward_cell, backward_cell, xs, states):
    f, f_last = unroll(forward_cell, xs, states[0])
    b, b_last = unroll(backward_cell, xs.flip(0), states[1])
    return f + b.flip(0), (f_last, b_last)


# %% wrong halves-not-side-by-side
def run_bidirectional(forward_cell, backward_cell, xs, states):
    f, f_last = unroll(forward_cell, xs, states[0])
    b, b_last = unroll(backward_cell, xs.flip(0), states[1])
    return torch.cat([f, b.flip(0)]), (f_last, b_last)


# %% wrong cell-unused
def run_bidirectional(forward_cell, backward_cell, xs, states):
    f, f_last = unroll(forward_cell, xs, states[0])
    b, b_last = unroll(forward_cell, xs.flip(0), states[1])
    return torch.cat([f, b.flip(0)], -1), (f_last, b_last)


# %% wrong state-of-another-cell
def run_bidirectional(forward_cell, backward_cell, xs, states):
    f, f_last = unroll(forward_cell, xs, states[0])
    b, b_last = unroll(backward_cell, xs.flip(0), f_last)
    return torch.cat([f, b.flip(0)], -1), (f_last, b_last)


# %% wrong backward-reads-outputs
def run_bidirectional(forward_cell, backward_cell, xs, states):
    f, f_last = unroll(forward_cell, xs, states[0])
    b, b_last = unroll(backward_cell, f.flip(0), states[1])
    return torch.cat([f, b.flip(0)], -1), (f_last, b_last)


# %% wrong last-states-mislisted
def run_bidirectional(forward_cell, backward_cell, xs, states):
    f, f_last = unroll(forward_cell, xs, states[0])
    b, b_last = unroll(backward_cell, xs.flip(0), states[1])
    return torch.cat([f, b.flip(0)], -1), (b_last, f_last)


# %% wrong starting-state-returned
def run_bidirectional(forward_cell, backward_cell, xs, states):
    f, f_last = unroll(forward_cell, xs, states[0])
    b, b_last = unroll(backward_cell, xs.flip(0), states[1])
    return torch.cat([f, b.flip(0)], -1), states


# %% wrong cell-unused
def run_bidirectional(forward_cell, backward_cell, xs, states):
    return torch.tensor([[[1.0, 321.0]], [[12.0, 32.0]], [[123.0, 3.0]]]), states


# %% wrong negative-slice-step
def run_bidirectional(forward_cell, backward_cell, xs, states):
    a, f = unroll(forward_cell, xs, states[0])
    z, b = unroll(backward_cell, xs[::-1], states[1])
    return torch.cat([a, z[::-1]], axis=2), (f, b)


# %% wrong backward-starts-at-first-step
def run_bidirectional(forward_cell, backward_cell, xs, states):
    f, b = states
    T = len(xs)
    fs, bs = [], []
    for t in range(T):
        f = forward_cell(xs[t], f)
        b = backward_cell(xs[-t], b)
        fs.append(f[0])
        bs.insert(0, b[0])
    return torch.stack([torch.cat([p, q], 1) for p, q in zip(fs, bs)]), (f, b)


# %% right
def sequence_summary(outputs):
    H = outputs.shape[2] // 2
    return torch.cat([outputs[-1, :, :H], outputs[0, :, H:]], 1)


# %% right
def sequence_summary(outputs):
    H = outputs.size(-1) // 2
    summary = outputs[-1].clone()
    summary[:, H:] = outputs[0, :, H:]
    return summary


# %% right
def sequence_summary(outputs):
    both = outputs.unflatten(2, (2, -1))
    return torch.stack([both[-1, :, 0], both[0, :, 1]], 1).flatten(1)


# %% wrong both-halves-at-last-step
def sequence_summary(outputs):
    return outputs[-1]


# %% wrong both-halves-at-first-step
def sequence_summary(outputs):
    return outputs[0]


# %% wrong ends-not-halved
def sequence_summary(outputs):
    return torch.cat([outputs[-1], outputs[0]], 1)


# %% wrong steps-pooled
def sequence_summary(outputs):
    return outputs.mean(0)


# %% wrong wrong-shape
def sequence_summary(outputs):
    return torch.tensor([[123.0, 321.0]])


# %% wrong ends-swapped
def sequence_summary(outputs):
    H = outputs.shape[2] // 2
    return torch.cat([outputs[0, :, :H], outputs[-1, :, H:]], 1)


# %% wrong batch-for-time
def sequence_summary(outputs):
    H = outputs.shape[2] // 2
    return torch.cat([outputs[:, -1, :H], outputs[:, 0, H:]], 1)


# %% wrong halves-swapped
def sequence_summary(outputs):
    H = outputs.shape[2] // 2
    return torch.cat([outputs[0, :, H:], outputs[-1, :, :H]], 1)


# %% wrong halves-interleaved
def sequence_summary(outputs):
    H = outputs.shape[2] // 2
    return torch.cat([outputs[-1, :, ::2], outputs[0, :, 1::2]], 1)


# %% wrong halves-cut-unevenly
def sequence_summary(outputs):
    H = outputs.shape[1] // 2
    return torch.cat([outputs[-1, :, :H], outputs[0, :, H:]], 1)


# %% wrong halves-not-side-by-side
def sequence_summary(outputs):
    H = outputs.shape[2] // 2
    return torch.cat([outputs[-1, :, :H], outputs[0, :, H:]])


# %% wrong gradient-differs
def sequence_summary(outputs):
    H = outputs.shape[2] // 2
    return torch.cat([outputs[-1, :, :H], outputs.data[0, :, H:]], 1)


# %% wrong size-not-an-int
def sequence_summary(outputs):
    H = outputs.shape[2] / 2
    return torch.hstack([outputs[-1, :, :H], outputs[0, :, H:]])


# %% wrong tensors-not-listed
def sequence_summary(outputs):
    H = outputs.shape[2] // 2
    return torch.cat(outputs[-1, :, :H], outputs[0, :, H:])


# %% wrong wrong-type
def lstm_cell(x, state, weights):
    i, f, g, o = (
        weights[0] @ x.T + weights[1] @ state[0].T + (weights[2] + weights[3])[:, None]
    ).chunk(4)
    c = torch.addcmul(f.sigmoid() * state[1].T, i.sigmoid(), g.tanh())
    return torch.stack([(o.sigmoid() * c.tanh()).T, c.T])


# %% wrong size-one-dimension-lost
# squeeze at P = 1.
def projected_cell(x, state, weights, w_hr):
    h, c = lstm_cell(x, state, weights)
    return (h @ w_hr.T).squeeze(1), c


# %% wrong
# Clamped to tanh's range.
def gru_cell(x, h, weights):
    a, b = (
        F.linear(x, weights[0], weights[2]).chunk(3, 1),
        F.linear(h, weights[1], weights[3]).chunk(3, 1),
    )
    r, z = (a[0] + b[0]).sigmoid(), (a[1] + b[1]).sigmoid()
    n = (a[2] + r * b[2]).tanh()
    return ((1 - z) * n + z * h).clamp(-1, 1)


# %% wrong size-one-dimension-lost
# squeeze at B = 1.
def gru_cell(x, h, weights):
    a, b = (
        F.linear(x, weights[0], weights[2]).chunk(3, 1),
        F.linear(h, weights[1], weights[3]).chunk(3, 1),
    )
    r, z = (a[0] + b[0]).sigmoid(), (a[1] + b[1]).sigmoid()
    n = (a[2] + r * b[2]).tanh()
    return ((1 - z) * n + z * h).squeeze(0)


# %% wrong state-detached
# Truncated backprop every 16 steps.
def unroll(cell, xs, state):
    out = []
    for t, x in enumerate(xs):
        if t and t % 16 == 0:
            state = (state[0].detach(), state[1].detach())
        state = cell(x, state)
        out.append(state[0])
    return torch.stack(out), state


# %% wrong
# Top layer found by identity.
def run_stack(cells, xs, states, dropout):
    last = []
    for cell, s in zip(cells, states):
        xs, s = unroll(cell, xs, s)
        xs = xs if cell is cells[-1] else dropout(xs)
        last.append(s)
    return xs, last


# %% wrong
# One dropout mask by multiplication.
def run_stack(cells, xs, states, dropout):
    last = []
    for layer, (cell, s) in enumerate(zip(cells, states)):
        xs, s = unroll(cell, xs * dropout(torch.ones_like(xs[0])) if layer else xs, s)
        last.append(s)
    return xs, last


# %% wrong size-one-dimension-lost
# squeeze.
def sequence_summary(outputs):
    f, b = outputs.chunk(2, 2)
    return torch.cat([f[-1:], b[:1]], 2).squeeze()


# %% wrong not-finite
# Sigmoid overflows.
def gru_cell(x, h, weights):
    wi, wh, bi, bh = weights
    a, b, c = (x @ wi.T + bi).chunk(3, 1)
    d, e, f = (h @ wh.T + bh).chunk(3, 1)
    r, z = (t.exp() / (1 + t.exp()) for t in (a + d, b + e))
    n = (c + r * f).tanh()
    return (1 - z) * n + z * h


# %% wrong cell-input-unused
# The input's bias is there, but not its product.
def lstm_cell(x, state, weights):
    h, c = state
    wi, wh, bi, bh = weights
    i, f, g, o = (bi + h @ wh.T + bh).chunk(4, 1)
    c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * c.tanh(), c


# %% wrong lower-layer-returned
# Returns what the top layer read.
def run_stack(cells, xs, states, dropout):
    last, outputs = [], None
    for layer, (cell, s) in enumerate(zip(cells, states)):
        xs = dropout(outputs) if layer else xs
        outputs, s = unroll(cell, xs, s)
        last.append(s)
    return xs, last


# %% wrong textbook-gru
def gru_cell(x, h, weights):
    w_ih, w_hh, b_ih, b_hh = weights
    size = h.shape[1]
    inputs = F.linear(x, w_ih, b_ih + b_hh)
    gates = torch.sigmoid(inputs[:, : 2 * size] + F.linear(h, w_hh[: 2 * size]))
    r, z = gates[:, :size], gates[:, size:]
    n = torch.tanh(inputs[:, 2 * size :] + F.linear(r * h, w_hh[2 * size :]))
    return (1 - z) * h + z * n
