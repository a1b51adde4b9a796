# %% right
def blank_letter_odds(words, before, after, alphabet, reach, k):
    edge = "." * reach
    left = (edge + before)[-reach:]
    right = (after + edge)[:reach]
    votes = torch.zeros(len(alphabet), dtype=torch.float64)
    for word in words:
        padded = edge + word + edge
        voters = []
        for at in range(reach, reach + len(word)):
            fits_left = padded[at - reach : at] == left
            fits_right = padded[at + 1 : at + 1 + reach] == right
            if fits_left and fits_right:
                voters.append(alphabet.index(padded[at]))
        if voters:
            for voter in voters:
                votes[voter] += 1
    votes += k
    total = votes.sum().item()
    return {letter: votes[at].item() / total for at, letter in enumerate(alphabet)}


# %% right
def blank_letter_odds(words, before, after, alphabet, reach, k):
    edge = "." * reach
    left = (edge + before)[-reach:]
    right = (after + edge)[:reach]
    votes = torch.zeros(len(alphabet))
    for word in words:
        padded = edge + word + edge
        voters = []
        for at in range(reach, reach + len(word)):
            fits_left = padded[at - reach : at] == left
            fits_right = padded[at + 1 : at + 1 + reach] == right
            if fits_left and fits_right:
                voters.append(alphabet.index(padded[at]))
        if voters:
            votes.index_add_(0, torch.tensor(voters), torch.ones(len(voters)))
    votes += k
    total = votes.sum().item()
    return {letter: votes[at] / total for at, letter in enumerate(alphabet)}


# %% right
def blank_letter_odds(words, before, after, alphabet, reach, k):
    edge = "." * reach
    left = (edge + before)[-reach:]
    right = (after + edge)[:reach]
    votes = torch.zeros(len(alphabet), dtype=torch.float64)
    for word in words:
        padded = edge + word + edge
        voters = []
        for at in range(reach, reach + len(word)):
            fits_left = padded[at - reach : at] == left
            fits_right = padded[at + 1 : at + 1 + reach] == right
            if fits_left and fits_right:
                voters.append(alphabet.index(padded[at]))
        if voters:
            print(word, voters)
            seen, times = torch.tensor(voters).unique(return_counts=True)
            votes[seen] += times
    votes += k
    total = votes.sum().item()
    return {letter: votes[at].item() / total for at, letter in enumerate(alphabet)}


# %% right
from collections import Counter


def blank_letter_odds(words, before, after, alphabet, reach, k):
    edge = "." * reach
    wanted = (edge + before)[-reach:], (after + edge)[:reach]
    seen = Counter(
        letter
        for word in words
        for at, letter in enumerate(word)
        if ((edge + word[:at])[-reach:], (word[at + 1 :] + edge)[:reach]) == wanted
    )
    total = sum(seen.values()) + k * len(alphabet)
    return {
        letter: (seen[letter] + k) / total
        for letter in sorted(alphabet, key=lambda each: -seen[each])
    }


# %% wrong odds-differ-by-hand
def blank_letter_odds(words, before, after, alphabet, reach, k):
    edge = "." * reach
    left = (edge + before)[-reach:]
    right = (after + edge)[:reach]
    votes = torch.zeros(len(alphabet), dtype=torch.float64)
    for word in words:
        padded = edge + word + edge
        voters = []
        for at in range(reach, reach + len(word)):
            fits_left = padded[at - reach : at] == left
            fits_right = padded[at + 1 : at + 1 + reach] == right
            if fits_left and fits_right:
                voters.append(alphabet.index(padded[at]))
        if voters:
            votes[voters] = votes[voters] + 1
    votes += k
    total = votes.sum().item()
    return {letter: votes[at].item() / total for at, letter in enumerate(alphabet)}


# %% wrong odds-differ-by-hand
def blank_letter_odds(words, before, after, alphabet, reach, k):
    edge = "." * reach
    left = (edge + before)[-reach:]
    right = (after + edge)[:reach]
    votes = torch.zeros(len(alphabet), dtype=torch.float64)
    for word in words:
        padded = edge + word + edge
        voters = []
        for at in range(reach, reach + len(word)):
            fits_left = padded[at - reach : at] == left
            fits_right = padded[at + 1 : at + 1 + reach] == right
            if fits_left and fits_right:
                voters.append(alphabet.index(padded[at]))
        if voters:
            votes[torch.tensor(voters)] += len(voters)
    votes += k
    total = votes.sum().item()
    return {letter: votes[at].item() / total for at, letter in enumerate(alphabet)}


# %% wrong odds-differ-by-hand
def blank_letter_odds(words, before, after, alphabet, reach, k):
    edge = "." * reach
    left = (edge + before)[-reach:]
    right = (after + edge)[:reach]
    votes = torch.zeros(len(alphabet), dtype=torch.float64)
    for word in words:
        padded = edge + word + edge
        voters = []
        for at in range(reach, reach + len(word)):
            fits_left = padded[at - reach : at] == left
            fits_right = padded[at + 1 : at + 1 + reach] == right
            if fits_left and fits_right:
                voters.append(alphabet.index(padded[at]))
        if voters:
            for voter in voters:
                votes[voter] += 1
    votes += 1
    total = votes.sum().item()
    return {letter: votes[at].item() / total for at, letter in enumerate(alphabet)}


# %% wrong odds-differ-by-hand
def blank_letter_odds(words, before, after, alphabet, reach, k):
    edge = "." * reach
    left = (edge + before)[-reach:]
    right = (after + edge)[:reach]
    votes = torch.zeros(len(alphabet), dtype=torch.float64)
    for word in set(words):
        padded = edge + word + edge
        voters = []
        for at in range(reach, reach + len(word)):
            fits_left = padded[at - reach : at] == left
            fits_right = padded[at + 1 : at + 1 + reach] == right
            if fits_left and fits_right:
                voters.append(alphabet.index(padded[at]))
        if voters:
            for voter in voters:
                votes[voter] += 1
    votes += k
    total = votes.sum().item()
    return {letter: votes[at].item() / total for at, letter in enumerate(alphabet)}


# %% wrong odds-all-alike
def blank_letter_odds(words, before, after, alphabet, reach, k):
    edge = "." * reach
    left = before[-reach:]
    right = (after + edge)[:reach]
    votes = torch.zeros(len(alphabet), dtype=torch.float64)
    for word in words:
        padded = edge + word + edge
        voters = []
        for at in range(reach, reach + len(word)):
            fits_left = padded[at - reach : at] == left
            fits_right = padded[at + 1 : at + 1 + reach] == right
            if fits_left and fits_right:
                voters.append(alphabet.index(padded[at]))
        if voters:
            for voter in voters:
                votes[voter] += 1
    votes += k
    total = votes.sum().item()
    return {letter: votes[at].item() / total for at, letter in enumerate(alphabet)}


# %% wrong odds-all-alike
def blank_letter_odds(words, before, after, alphabet, reach, k):
    edge = "." * reach
    left = (edge + before)[-reach:]
    right = (after + edge)[:reach]
    votes = torch.zeros(len(alphabet), dtype=torch.float64)
    for word in words:
        padded = edge + word + edge
        voters = []
        for at in range(reach, reach + len(word)):
            fits_left = padded[at - reach : at] == left
            fits_right = padded[at + 1 : at + 1 + reach] == right
            if fits_left and fits_right:
                voters.append(alphabet.index(padded[at]))
        if voters:
            votes.index_add(0, torch.tensor(voters), torch.ones(len(voters)).double())
    votes += k
    total = votes.sum().item()
    return {letter: votes[at].item() / total for at, letter in enumerate(alphabet)}


# %% wrong odds-do-not-add-up
def blank_letter_odds(words, before, after, alphabet, reach, k):
    edge = "." * reach
    left = (edge + before)[-reach:]
    right = (after + edge)[:reach]
    votes = torch.zeros(len(alphabet), dtype=torch.float64)
    for word in words:
        padded = edge + word + edge
        voters = []
        for at in range(reach, reach + len(word)):
            fits_left = padded[at - reach : at] == left
            fits_right = padded[at + 1 : at + 1 + reach] == right
            if fits_left and fits_right:
                voters.append(alphabet.index(padded[at]))
        if voters:
            votes[torch.tensor(voters)] += 1
    total = votes.sum().item()
    votes += k
    return {letter: votes[at].item() / total for at, letter in enumerate(alphabet)}


# %% wrong odds-rule-a-letter-out
def blank_letter_odds(words, before, after, alphabet, reach, k):
    edge = "." * reach
    left = (edge + before)[-reach:]
    right = (after + edge)[:reach]
    votes = torch.zeros(len(alphabet), dtype=torch.float64)
    for word in words:
        padded = edge + word + edge
        voters = []
        for at in range(reach, reach + len(word)):
            fits_left = padded[at - reach : at] == left
            fits_right = padded[at + 1 : at + 1 + reach] == right
            if fits_left and fits_right:
                voters.append(alphabet.index(padded[at]))
        if voters:
            for voter in voters:
                votes[voter] += 1
    total = votes.sum().item()
    return {letter: votes[at].item() / total for at, letter in enumerate(alphabet)}


# %% right
def deal_blank_puzzles(words, stoi, width, batch_size, generator):
    spellings, places = ([], [])
    for word in words:
        if len(word) > width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = (torch.tensor(spellings), torch.tensor(places))
    order = torch.randperm(len(grid), generator=generator)
    batches = []
    for picked in order.split(batch_size):
        puzzles, columns = (grid[picked], gaps[picked])
        rows = torch.arange(len(picked))
        answers = grid[picked, columns]
        puzzles[rows, columns] = len(stoi)
        batches.append((puzzles, answers))
    return batches


# %% right
def deal_blank_puzzles(words, stoi, width, batch_size, generator):
    spellings, places = ([], [])
    for word in words:
        if len(word) > width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = (torch.tensor(spellings), torch.tensor(places))
    order = torch.randperm(len(grid), generator=generator)
    batches = []
    for picked in order.split(batch_size):
        puzzles, columns = (grid[picked], gaps[picked])
        rows = torch.arange(len(picked))
        answers = puzzles.gather(1, columns[:, None]).squeeze(1)
        puzzles[rows, columns] = len(stoi)
        batches.append((puzzles, answers))
    return batches


# %% right
def deal_blank_puzzles(words, stoi, width, batch_size, generator):
    spellings, places = ([], [])
    for word in words:
        if len(word) > width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = (torch.tensor(spellings), torch.tensor(places))
    order = torch.randperm(len(grid), generator=generator)
    batches = []
    for picked in order.split(batch_size):
        puzzles, columns = (grid[picked].clone(), gaps[picked])
        rows = torch.arange(len(picked))
        answers = torch.tensor([spellings[n][places[n]] for n in picked.tolist()])
        print(answers)
        puzzles[rows, columns] = len(stoi)
        batches.append((puzzles, answers))
    return batches


# %% right
import random


def deal_blank_puzzles(words, stoi, width, batch_size, generator):
    pairs = []
    for word in (each for each in words if len(each) <= width):
        for at, letter in enumerate(word):
            row = [stoi[each] for each in word] + [0] * (width - len(word))
            row[at] = len(stoi)
            pairs.append((row, stoi[letter]))
    random.Random(int(torch.randint(2**62, (), generator=generator))).shuffle(pairs)
    chunks = (pairs[at : at + batch_size] for at in range(0, len(pairs), batch_size))
    return tuple([torch.tensor(part) for part in zip(*chunk)] for chunk in chunks)


# %% wrong puzzle-spells-no-word
def deal_blank_puzzles(words, stoi, width, batch_size, generator):
    spellings, places = ([], [])
    for word in words:
        if len(word) > width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = (torch.tensor(spellings), torch.tensor(places))
    order = torch.randperm(len(grid), generator=generator)
    batches = []
    for picked in order.split(batch_size):
        puzzles, columns = (grid[picked], gaps[picked])
        rows = torch.arange(len(picked))
        answers = grid[rows, gaps[rows]]
        puzzles[rows, columns] = len(stoi)
        batches.append((puzzles, answers))
    return batches


# %% wrong puzzle-spells-no-word
def deal_blank_puzzles(words, stoi, width, batch_size, generator):
    spellings, places = ([], [])
    for word in words:
        if len(word) > width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = (torch.tensor(spellings), torch.tensor(places))
    order = torch.arange(len(grid))
    batches = []
    for picked in order.split(batch_size):
        puzzles, columns = (grid[picked], gaps[picked])
        rows = torch.arange(len(picked))
        answers = grid[rows, columns]
        puzzles[rows, columns] = len(stoi)
        batches.append((puzzles, answers))
    return batches


# %% wrong puzzle-answer-is-blank
def deal_blank_puzzles(words, stoi, width, batch_size, generator):
    spellings, places = ([], [])
    for word in words:
        if len(word) > width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = (torch.tensor(spellings), torch.tensor(places))
    order = torch.randperm(len(grid), generator=generator)
    batches = []
    for picked in order.split(batch_size):
        puzzles, columns = (grid[picked], gaps[picked])
        rows = torch.arange(len(picked))
        puzzles[rows, columns] = len(stoi)
        answers = puzzles[rows, columns]
        batches.append((puzzles, answers))
    return batches


# %% wrong puzzle-without-one-blank
def deal_blank_puzzles(words, stoi, width, batch_size, generator):
    spellings, places = ([], [])
    for word in words:
        if len(word) > width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = (torch.tensor(spellings), torch.tensor(places))
    order = torch.randperm(len(grid), generator=generator)
    batches = []
    for picked in order.split(batch_size):
        puzzles, columns = (grid[picked], gaps[picked])
        rows = torch.arange(len(picked))
        answers = grid[picked, columns]
        grid[picked, columns] = len(stoi)
        batches.append((puzzles, answers))
    return batches


# %% wrong puzzle-without-one-blank
def deal_blank_puzzles(words, stoi, width, batch_size, generator):
    spellings, places = ([], [])
    for word in words:
        if len(word) > width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = (torch.tensor(spellings), torch.tensor(places))
    order = torch.randperm(len(grid), generator=generator)
    batches = []
    for picked in order.split(batch_size):
        puzzles, columns = (grid[picked], gaps[picked])
        rows = torch.arange(len(picked))
        answers = grid[picked, columns]
        puzzles[:, columns] = len(stoi)
        batches.append((puzzles, answers))
    return batches


# %% wrong puzzles-not-once-each
def deal_blank_puzzles(words, stoi, width, batch_size, generator):
    spellings, places = ([], [])
    for word in words:
        if len(word) > width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = (torch.tensor(spellings), torch.tensor(places))
    order = torch.randperm(len(grid), generator=generator)
    batches = []
    for picked in order.split(batch_size):
        puzzles, columns = (grid[: len(picked)].clone(), gaps[: len(picked)])
        rows = torch.arange(len(picked))
        answers = grid[rows, columns]
        puzzles[rows, columns] = len(stoi)
        batches.append((puzzles, answers))
    return batches


# %% wrong puzzles-not-once-each
def deal_blank_puzzles(words, stoi, width, batch_size, generator):
    spellings, places = ([], [])
    for word in words:
        if len(word) >= width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = (torch.tensor(spellings), torch.tensor(places))
    order = torch.randperm(len(grid), generator=generator)
    batches = []
    for picked in order.split(batch_size):
        puzzles, columns = (grid[picked], gaps[picked])
        rows = torch.arange(len(picked))
        answers = grid[picked, columns]
        puzzles[rows, columns] = len(stoi)
        batches.append((puzzles, answers))
    return batches


# %% wrong puzzle-order-fixed
def deal_blank_puzzles(words, stoi, width, batch_size, generator):
    spellings, places = ([], [])
    for word in words:
        if len(word) > width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = (torch.tensor(spellings), torch.tensor(places))
    order = torch.arange(len(grid))
    batches = []
    for picked in order.split(batch_size):
        puzzles, columns = (grid[picked], gaps[picked])
        rows = torch.arange(len(picked))
        answers = grid[picked, columns]
        puzzles[rows, columns] = len(stoi)
        batches.append((puzzles, answers))
    return batches


# %% wrong puzzle-batches-uneven
def deal_blank_puzzles(words, stoi, width, batch_size, generator):
    spellings, places = ([], [])
    for word in words:
        if len(word) > width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = (torch.tensor(spellings), torch.tensor(places))
    order = torch.randperm(len(grid), generator=generator)
    batches = []
    for picked in order.chunk(batch_size):
        puzzles, columns = (grid[picked], gaps[picked])
        rows = torch.arange(len(picked))
        answers = grid[picked, columns]
        puzzles[rows, columns] = len(stoi)
        batches.append((puzzles, answers))
    return batches


# %% wrong puzzles-poorly-mixed
def deal_blank_puzzles(words, stoi, width, batch_size, generator):
    spellings, places = ([], [])
    for n in torch.randperm(len(words), generator=generator).tolist():
        word = words[n]
        if len(word) > width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = (torch.tensor(spellings), torch.tensor(places))
    order = torch.arange(len(grid))
    batches = []
    for picked in order.split(batch_size):
        puzzles, columns = (grid[picked], gaps[picked])
        rows = torch.arange(len(picked))
        answers = grid[picked, columns]
        puzzles[rows, columns] = len(stoi)
        batches.append((puzzles, answers))
    return batches


# %% wrong global-random
def deal_blank_puzzles(words, stoi, width, batch_size, generator):
    spellings, places = ([], [])
    for word in words:
        if len(word) > width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = (torch.tensor(spellings), torch.tensor(places))
    order = torch.randperm(len(grid))
    batches = []
    for picked in order.split(batch_size):
        puzzles, columns = (grid[picked], gaps[picked])
        rows = torch.arange(len(picked))
        answers = grid[picked, columns]
        puzzles[rows, columns] = len(stoi)
        batches.append((puzzles, answers))
    return batches


# %% right
def descend_in_rounds(model, optimizer, batches, round_size, epochs, max_norm):
    rounds = []
    for start in range(0, len(batches), round_size):
        rounds.append(batches[start : start + round_size])
    model.train()
    history = []
    for _ in range(epochs):
        for members in rounds:
            round_loss = 0.0
            model.zero_grad(set_to_none=False)
            for inputs, answers in members:
                logits = model(inputs)
                share = F.cross_entropy(logits, answers) / len(members)
                share.backward()
                round_loss += share.item()
            nn.utils.clip_grad_norm_(model.parameters(), max_norm)
            optimizer.step()
            history.append(round_loss)
    return history


# %% right
def descend_in_rounds(model, optimizer, batches, round_size, epochs, max_norm):
    rounds = []
    for start in range(0, len(batches), round_size):
        rounds.append(batches[start : start + round_size])
    model.train()
    history = []
    for _ in range(epochs):
        for members in rounds:
            round_loss = 0.0
            for inputs, answers in members:
                logits = model(inputs)
                share = F.cross_entropy(logits, answers) / len(members)
                share.backward()
                round_loss += share.item()
            nn.utils.clip_grad_norm_(model.parameters(), max_norm)
            optimizer.step()
            optimizer.zero_grad()
            history.append(round_loss)
    return history


# %% right
def descend_in_rounds(model, optimizer, batches, round_size, epochs, max_norm):
    rounds = []
    for start in range(0, len(batches), round_size):
        rounds.append(batches[start : start + round_size])
    model.train()
    history = []
    for _ in range(epochs):
        for members in rounds:
            round_loss = 0.0
            for n, (inputs, answers) in enumerate(members):
                logits = model(inputs)
                share = F.cross_entropy(logits, answers) / len(members)
                if n == 0:
                    optimizer.zero_grad()
                share.backward()
                round_loss += share.item()
            nn.utils.clip_grad_norm_(model.parameters(), max_norm)
            optimizer.step()
            history.append(round_loss)
    return history


# %% right
def descend_in_rounds(model, optimizer, batches, round_size, epochs, max_norm):
    model.train()
    losses = []
    for start in list(range(0, len(batches), round_size)) * epochs:
        parts = [
            F.cross_entropy(model(x).double(), y) for x, y in batches[start : start + round_size]
        ]
        loss = sum(parts) / len(parts)
        grads = torch.autograd.grad(loss, list(model.parameters()))
        norm = sum(grad.square().sum() for grad in grads).sqrt().item()
        for param, grad in zip(model.parameters(), grads):
            param.grad = grad * min(1, max_norm / norm)
        optimizer.step()
        losses.append(loss.item())
    model.eval()
    return tuple(losses)


# %% wrong round-step-astray
def descend_in_rounds(model, optimizer, batches, round_size, epochs, max_norm):
    rounds = []
    for start in range(0, len(batches), round_size):
        rounds.append(batches[start : start + round_size])
    model.train()
    history = []
    for _ in range(epochs):
        for members in rounds:
            round_loss = 0.0
            for inputs, answers in members:
                logits = model(inputs)
                share = F.cross_entropy(logits, answers) / len(members)
                share.backward()
                round_loss += share.item()
            nn.utils.clip_grad_norm_(model.parameters(), max_norm)
            optimizer.step()
            history.append(round_loss)
    return history


# %% wrong round-step-astray
def descend_in_rounds(model, optimizer, batches, round_size, epochs, max_norm):
    rounds = []
    for start in range(0, len(batches), round_size):
        rounds.append(batches[start : start + round_size])
    model.train()
    history = []
    for _ in range(epochs):
        optimizer.zero_grad()
        for members in rounds:
            round_loss = 0.0
            for inputs, answers in members:
                logits = model(inputs)
                share = F.cross_entropy(logits, answers) / len(members)
                share.backward()
                round_loss += share.item()
            nn.utils.clip_grad_norm_(model.parameters(), max_norm)
            optimizer.step()
            history.append(round_loss)
    return history


# %% wrong round-leaves-examples-unlearned
def descend_in_rounds(model, optimizer, batches, round_size, epochs, max_norm):
    rounds = []
    for start in range(0, len(batches), round_size):
        rounds.append(batches[start : start + round_size])
    model.train()
    history = []
    for _ in range(epochs):
        for members in rounds:
            round_loss = 0.0
            for inputs, answers in members:
                logits = model(inputs)
                share = F.cross_entropy(logits, answers) / len(members)
                share.backward()
                round_loss += share.item()
            nn.utils.clip_grad_norm_(model.parameters(), max_norm)
            optimizer.zero_grad()
            optimizer.step()
            history.append(round_loss)
    return history


# %% wrong round-leaves-examples-unlearned
def descend_in_rounds(model, optimizer, batches, round_size, epochs, max_norm):
    rounds = []
    for start in range(0, len(batches), round_size):
        rounds.append(batches[start : start + round_size])
    model.train()
    history = []
    for _ in range(epochs):
        for members in rounds:
            round_loss = 0.0
            for inputs, answers in members:
                logits = model(inputs)
                share = F.cross_entropy(logits, answers) / len(members)
                optimizer.zero_grad()
                (share * len(members)).backward()
                round_loss += share.item()
            nn.utils.clip_grad_norm_(model.parameters(), max_norm)
            optimizer.step()
            history.append(round_loss)
    return history


# %% wrong round-steps-miscounted
def descend_in_rounds(model, optimizer, batches, round_size, epochs, max_norm):
    rounds = []
    for start in range(0, len(batches), round_size):
        rounds.append(batches[start : start + round_size])
    model.train()
    history = []
    for _ in range(epochs):
        for members in rounds:
            round_loss = 0.0
            for inputs, answers in members:
                logits = model(inputs)
                share = F.cross_entropy(logits, answers) / len(members)
                optimizer.zero_grad()
                share.backward()
                nn.utils.clip_grad_norm_(model.parameters(), max_norm)
                optimizer.step()
                round_loss += share.item()
            history.append(round_loss)
    return history


# %% wrong round-step-wrong-length
def descend_in_rounds(model, optimizer, batches, round_size, epochs, max_norm):
    rounds = []
    for start in range(0, len(batches), round_size):
        rounds.append(batches[start : start + round_size])
    model.train()
    history = []
    for _ in range(epochs):
        for members in rounds:
            round_loss = 0.0
            model.zero_grad(set_to_none=False)
            for inputs, answers in members:
                logits = model(inputs)
                share = F.cross_entropy(logits, answers) / round_size
                share.backward()
                round_loss += share.item()
            nn.utils.clip_grad_norm_(model.parameters(), max_norm)
            optimizer.step()
            history.append(round_loss)
    return history


# %% wrong round-step-wrong-length
def descend_in_rounds(model, optimizer, batches, round_size, epochs, max_norm):
    rounds = []
    for start in range(0, len(batches), round_size):
        rounds.append(batches[start : start + round_size])
    model.train()
    history = []
    for _ in range(epochs):
        for members in rounds:
            round_loss = 0.0
            model.zero_grad(set_to_none=False)
            for inputs, answers in members:
                logits = model(inputs)
                share = F.cross_entropy(logits, answers) / len(members)
                share.backward()
                round_loss += share.item()
            optimizer.step()
            history.append(round_loss)
    return history


# %% wrong round-losses-differ
def descend_in_rounds(model, optimizer, batches, round_size, epochs, max_norm):
    rounds = []
    for start in range(0, len(batches), round_size):
        rounds.append(batches[start : start + round_size])
    model.train()
    history = []
    for _ in range(epochs):
        for members in rounds:
            round_loss = 0.0
            model.zero_grad(set_to_none=False)
            for inputs, answers in members:
                logits = model(inputs)
                share = F.cross_entropy(logits, answers) / len(members)
                share.backward()
                round_loss = share.item()
            nn.utils.clip_grad_norm_(model.parameters(), max_norm)
            optimizer.step()
            history.append(round_loss)
    return history


# %% wrong round-in-evaluation-mode
def descend_in_rounds(model, optimizer, batches, round_size, epochs, max_norm):
    rounds = []
    for start in range(0, len(batches), round_size):
        rounds.append(batches[start : start + round_size])
    history = []
    for _ in range(epochs):
        for members in rounds:
            round_loss = 0.0
            model.zero_grad(set_to_none=False)
            for inputs, answers in members:
                logits = model(inputs)
                share = F.cross_entropy(logits, answers) / len(members)
                share.backward()
                round_loss += share.item()
            nn.utils.clip_grad_norm_(model.parameters(), max_norm)
            optimizer.step()
            history.append(round_loss)
    return history


# %% wrong round-call-too-large
def descend_in_rounds(model, optimizer, batches, round_size, epochs, max_norm):
    rounds = []
    for start in range(0, len(batches), round_size):
        inputs, answers = zip(*batches[start : start + round_size])
        rounds.append([(torch.cat(inputs), torch.cat(answers))])
    model.train()
    history = []
    for _ in range(epochs):
        for members in rounds:
            round_loss = 0.0
            for inputs, answers in members:
                logits = model(inputs)
                share = F.cross_entropy(logits, answers) / len(members)
                optimizer.zero_grad()
                share.backward()
                round_loss += share.item()
            nn.utils.clip_grad_norm_(model.parameters(), max_norm)
            optimizer.step()
            history.append(round_loss)
    return history


# %% right
class NormedBlankFiller(nn.Module):
    def __init__(self, vocab_size, width, emb_dim, hidden, depth):
        super().__init__()
        fan_ins = [width * emb_dim] + [hidden] * (depth - 1)
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.join = nn.Flatten()
        self.linears = nn.ModuleList([nn.Linear(size, hidden, bias=False) for size in fan_ins])
        self.norms = nn.ModuleList(nn.BatchNorm1d(hidden) for _ in range(depth))
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, puzzles):
        units = self.join(self.letters(puzzles))
        for linear, norm in zip(self.linears, self.norms, strict=True):
            units = linear(units)
            units = norm(units)
            units = F.relu(units)
        return self.head(units)


# %% right
import copy


class NormedBlankFiller(nn.Module):
    def __init__(self, vocab_size, width, emb_dim, hidden, depth):
        super().__init__()
        fan_ins = [width * emb_dim] + [hidden] * (depth - 1)
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.join = nn.Flatten()
        self.linears = nn.ModuleList([nn.Linear(size, hidden, bias=False) for size in fan_ins])
        self.norms = nn.ModuleList(copy.deepcopy(norm) for norm in [nn.BatchNorm1d(hidden)] * depth)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, puzzles):
        units = self.join(self.letters(puzzles))
        for linear, norm in zip(self.linears, self.norms, strict=True):
            units = linear(units)
            units = norm(units)
            units = F.relu(units)
        return self.head(units)


# %% right
class NormedBlankFiller(nn.Module):
    def __init__(self, vocab_size, width, emb_dim, hidden, depth):
        super().__init__()
        fan_ins = [width * emb_dim] + [hidden] * (depth - 1)
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.join = nn.Flatten()
        self.linears = nn.ModuleList([nn.Linear(size, hidden, bias=False) for size in fan_ins])
        self.norms = nn.ModuleList()
        for size in fan_ins:
            self.norms.append(nn.BatchNorm1d(hidden, momentum=None))
        self.head = nn.Linear(hidden, vocab_size)
        self.double()

    def forward(self, puzzles):
        units = self.join(self.letters(puzzles))
        for linear, norm in zip(self.linears, self.norms, strict=True):
            units = linear(units)
            units = norm(units)
            units = F.relu(units)
        self.out = self.head(units)
        return self.out


# %% right
class NormedBlankFiller(nn.Module):
    def __init__(self, vocab_size, width, emb_dim, hidden, depth):
        super().__init__()
        layers, size = [nn.Embedding(vocab_size + 1, emb_dim), nn.Flatten()], width * emb_dim
        for _ in range(depth):
            layers += [nn.Linear(size, hidden), nn.BatchNorm1d(hidden), nn.Tanh()]
            size = hidden
        self.net = nn.Sequential(*layers, nn.Linear(hidden, vocab_size))
        nn.init.zeros_(self.net[-1].weight)

    def forward(self, puzzles):
        return self.net(puzzles)


# %% wrong filler-modes-disagree
class NormedBlankFiller(nn.Module):
    def __init__(self, vocab_size, width, emb_dim, hidden, depth):
        super().__init__()
        fan_ins = [width * emb_dim] + [hidden] * (depth - 1)
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.join = nn.Flatten()
        self.linears = nn.ModuleList([nn.Linear(size, hidden, bias=False) for size in fan_ins])
        self.norms = nn.ModuleList([nn.BatchNorm1d(hidden, momentum=0.5)] * depth)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, puzzles):
        units = self.join(self.letters(puzzles))
        for linear, norm in zip(self.linears, self.norms, strict=True):
            units = linear(units)
            units = norm(units)
            units = F.relu(units)
        return self.head(units)


# %% wrong filler-modes-disagree
class NormedBlankFiller(nn.Module):
    def __init__(self, vocab_size, width, emb_dim, hidden, depth):
        super().__init__()
        fan_ins = [width * emb_dim] + [hidden] * (depth - 1)
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        norm = nn.BatchNorm1d(hidden)
        self.join = nn.Flatten()
        self.linears = nn.ModuleList([nn.Linear(size, hidden, bias=False) for size in fan_ins])
        self.norms = nn.ModuleList([norm for _ in range(depth)])
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, puzzles):
        units = self.join(self.letters(puzzles))
        for linear, norm in zip(self.linears, self.norms, strict=True):
            units = linear(units)
            units = norm(units)
            units = F.relu(units)
        return self.head(units)


# %% wrong filler-modes-disagree
import copy


class NormedBlankFiller(nn.Module):
    def __init__(self, vocab_size, width, emb_dim, hidden, depth):
        super().__init__()
        fan_ins = [width * emb_dim] + [hidden] * (depth - 1)
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        norm = nn.BatchNorm1d(hidden)
        self.join = nn.Flatten()
        self.linears = nn.ModuleList([nn.Linear(size, hidden, bias=False) for size in fan_ins])
        self.norms = nn.ModuleList([copy.copy(norm) for _ in range(depth)])
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, puzzles):
        units = self.join(self.letters(puzzles))
        for linear, norm in zip(self.linears, self.norms, strict=True):
            units = linear(units)
            units = norm(units)
            units = F.relu(units)
        return self.head(units)


# %% wrong filler-modes-disagree
class NormedBlankFiller(nn.Module):
    def __init__(self, vocab_size, width, emb_dim, hidden, depth):
        super().__init__()
        fan_ins = [width * emb_dim] + [hidden] * (depth - 1)
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.join = nn.Flatten()
        self.linears = nn.ModuleList([nn.Linear(size, hidden, bias=False) for size in fan_ins])
        self.norms = nn.ModuleList(
            [nn.BatchNorm1d(hidden)] + [nn.BatchNorm1d(hidden)] * (depth - 1)
        )
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, puzzles):
        units = self.join(self.letters(puzzles))
        for linear, norm in zip(self.linears, self.norms, strict=True):
            units = linear(units)
            units = norm(units)
            units = F.relu(units)
        return self.head(units)


# %% wrong filler-sees-other-puzzles
class NormedBlankFiller(nn.Module):
    def __init__(self, vocab_size, width, emb_dim, hidden, depth):
        super().__init__()
        fan_ins = [width * emb_dim] + [hidden] * (depth - 1)
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.join = nn.Flatten()
        self.linears = nn.ModuleList([nn.Linear(size, hidden, bias=False) for size in fan_ins])
        self.norms = nn.ModuleList([nn.BatchNorm1d(hidden, track_running_stats=False)] * depth)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, puzzles):
        units = self.join(self.letters(puzzles))
        for linear, norm in zip(self.linears, self.norms, strict=True):
            units = linear(units)
            units = norm(units)
            units = F.relu(units)
        return self.head(units)


# %% wrong filler-sees-other-puzzles
class NormedBlankFiller(nn.Module):
    def __init__(self, vocab_size, width, emb_dim, hidden, depth):
        super().__init__()
        fan_ins = [width * emb_dim] + [hidden] * (depth - 1)
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.join = nn.Flatten()
        self.linears = nn.ModuleList([nn.Linear(size, hidden, bias=False) for size in fan_ins])
        self.norms = [nn.BatchNorm1d(hidden) for _ in range(depth)]
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, puzzles):
        units = self.join(self.letters(puzzles))
        for linear, norm in zip(self.linears, self.norms, strict=True):
            units = linear(units)
            units = norm(units)
            units = F.relu(units)
        return self.head(units)


# %% wrong filler-ignores-its-batch
class NormedBlankFiller(nn.Module):
    def __init__(self, vocab_size, width, emb_dim, hidden, depth):
        super().__init__()
        fan_ins = [width * emb_dim] + [hidden] * (depth - 1)
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.join = nn.Flatten()
        self.linears = nn.ModuleList([nn.Linear(size, hidden, bias=False) for size in fan_ins])
        self.norms = nn.ModuleList([nn.LayerNorm(hidden)] * depth)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, puzzles):
        units = self.join(self.letters(puzzles))
        for linear, norm in zip(self.linears, self.norms, strict=True):
            units = linear(units)
            units = norm(units)
            units = F.relu(units)
        return self.head(units)


# %% wrong filler-ignores-its-batch
class NormedBlankFiller(nn.Module):
    def __init__(self, vocab_size, width, emb_dim, hidden, depth):
        super().__init__()
        fan_ins = [width * emb_dim] + [hidden] * (depth - 1)
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.join = nn.Flatten()
        self.linears = nn.ModuleList([nn.Linear(size, hidden, bias=False) for size in fan_ins])
        self.norms = nn.ModuleList([nn.BatchNorm1d(hidden)] * depth)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, puzzles):
        units = self.join(self.letters(puzzles))
        for linear, norm in zip(self.linears, self.norms, strict=True):
            units = linear(units)
            units = norm.eval()(units)
            units = F.relu(units)
        return self.head(units)


# %% wrong filler-not-as-described
class NormedBlankFiller(nn.Module):
    def __init__(self, vocab_size, width, emb_dim, hidden, depth):
        super().__init__()
        fan_ins = [width * emb_dim] + [hidden] * (depth - 1)
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.join = nn.Flatten()
        self.linears = nn.ModuleList([nn.Linear(size, hidden, bias=False) for size in fan_ins])
        self.norms = nn.ModuleList([nn.BatchNorm1d(hidden)] * depth)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, puzzles):
        units = self.join(self.letters(puzzles))
        for linear, norm in zip(self.linears, self.norms, strict=True):
            units = linear(units)
            if linear is self.linears[0]:
                units = norm(units)
            units = F.relu(units)
        return self.head(units)


# %% wrong filler-gives-probabilities
class NormedBlankFiller(nn.Module):
    def __init__(self, vocab_size, width, emb_dim, hidden, depth):
        super().__init__()
        fan_ins = [width * emb_dim] + [hidden] * (depth - 1)
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.join = nn.Flatten()
        self.linears = nn.ModuleList([nn.Linear(size, hidden, bias=False) for size in fan_ins])
        self.norms = nn.ModuleList(nn.BatchNorm1d(hidden) for _ in range(depth))
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, puzzles):
        units = self.join(self.letters(puzzles))
        for linear, norm in zip(self.linears, self.norms, strict=True):
            units = linear(units)
            units = norm(units)
            units = F.relu(units)
        return self.head(units).softmax(1)


# %% right
class RecurrentBlankFiller(nn.Module):
    def __init__(self, vocab_size, emb_dim, hidden):
        super().__init__()
        self.blank = vocab_size
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.reader = nn.GRU(emb_dim, hidden)
        self.head = nn.Linear(2 * hidden, vocab_size)

    def forward(self, puzzles):
        rows = torch.arange(len(puzzles))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        ends = (puzzles != 0).sum(dim=1) - 1
        items = self.letters(puzzles)
        states = self.reader(items.transpose(0, 1))[0].transpose(0, 1)
        at_gap = states[rows, gaps]
        at_end = states[rows, ends]
        return self.head(torch.hstack([at_gap, at_end]))


# %% right
class RecurrentBlankFiller(nn.Module):
    def __init__(self, vocab_size, emb_dim, hidden):
        super().__init__()
        self.blank = vocab_size
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.reader = nn.GRU(emb_dim, hidden)
        self.head = nn.Linear(2 * hidden, vocab_size)

    def forward(self, puzzles):
        rows = torch.arange(len(puzzles))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        ends = (puzzles != 0).sum(dim=1) - 1
        items = self.letters(puzzles.T)
        states, _ = self.reader(items)
        at_gap = states[gaps, rows]
        at_end = states[ends, rows]
        return self.head(torch.hstack([at_gap, at_end]))


# %% right
class RecurrentBlankFiller(nn.Module):
    def __init__(self, vocab_size, emb_dim, hidden):
        super().__init__()
        self.blank = vocab_size
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.reader = nn.GRU(emb_dim, hidden)
        self.head = nn.Linear(2 * hidden, vocab_size)

    def forward(self, puzzles):
        rows = torch.arange(len(puzzles))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        ends = (puzzles != 0).sum(dim=1) - 1
        items = self.letters(puzzles)
        states = torch.stack([self.reader(row)[0] for row in items])
        at_gap = states[rows, gaps]
        at_end = states[rows, ends]
        return self.head(torch.hstack([at_gap, at_end]))


# %% right
class RecurrentBlankFiller(nn.Module):
    def __init__(self, vocab_size, emb_dim, hidden):
        super().__init__()
        self.blank = vocab_size
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.reader = nn.LSTM(emb_dim, hidden)
        self.head = nn.Linear(2 * hidden, vocab_size)

    def forward(self, puzzles):
        rows = torch.arange(len(puzzles))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        ends = (puzzles != 0).sum(dim=1) - 1
        items = self.letters(puzzles)
        packed = nn.utils.rnn.pack_padded_sequence(
            items, ends + 1, batch_first=True, enforce_sorted=False
        )
        states, _ = nn.utils.rnn.pad_packed_sequence(self.reader(packed)[0], batch_first=True)
        at_gap = states[rows, gaps]
        at_end = states[rows, ends]
        return self.head(torch.hstack([at_gap, at_end]))


# %% right
class RecurrentBlankFiller(nn.Module):
    def __init__(self, vocab_size, emb_dim, hidden):
        super().__init__()
        self.blank = vocab_size
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.reader = nn.GRUCell(emb_dim, hidden)
        self.head = nn.Linear(2 * hidden, vocab_size)

    def forward(self, puzzles):
        rows = torch.arange(len(puzzles))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        ends = (puzzles != 0).sum(dim=1) - 1
        items = self.letters(puzzles)
        state, kept = None, []
        for column in items.unbind(1):
            state = self.reader(column, state)
            kept.append(state)
        states = torch.stack(kept, 1)
        at_gap = states[rows, gaps]
        at_end = states[rows, ends]
        return self.head(torch.hstack([at_gap, at_end]))


# %% wrong filler-sees-other-puzzles
class RecurrentBlankFiller(nn.Module):
    def __init__(self, vocab_size, emb_dim, hidden):
        super().__init__()
        self.blank = vocab_size
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.reader = nn.GRU(emb_dim, hidden)
        self.head = nn.Linear(2 * hidden, vocab_size)

    def forward(self, puzzles):
        rows = torch.arange(len(puzzles))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        ends = (puzzles != 0).sum(dim=1) - 1
        items = self.letters(puzzles)
        n, width, size = items.shape
        states = self.reader(items.view(width, n, size))[0].view(n, width, -1)
        at_gap = states[rows, gaps]
        at_end = states[rows, ends]
        return self.head(torch.hstack([at_gap, at_end]))


# %% wrong filler-sees-other-puzzles
class RecurrentBlankFiller(nn.Module):
    def __init__(self, vocab_size, emb_dim, hidden):
        super().__init__()
        self.blank = vocab_size
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.reader = nn.GRU(emb_dim, hidden, batch_first=True)
        self.head = nn.Linear(2 * hidden, vocab_size)

    def forward(self, puzzles):
        rows = torch.arange(len(puzzles))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        ends = (puzzles != 0).sum(dim=1) - 1
        items = self.letters(puzzles)
        states = self.reader(items.transpose(0, 1))[0].transpose(0, 1)
        at_gap = states[rows, gaps]
        at_end = states[rows, ends]
        return self.head(torch.hstack([at_gap, at_end]))


# %% wrong filler-ignores-a-letter
class RecurrentBlankFiller(nn.Module):
    def __init__(self, vocab_size, emb_dim, hidden):
        super().__init__()
        self.blank = vocab_size
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.reader = nn.GRU(emb_dim, hidden)
        self.head = nn.Linear(2 * hidden, vocab_size)

    def forward(self, puzzles):
        rows = torch.arange(len(puzzles))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        ends = (puzzles != 0).sum(dim=1) - 1
        items = self.letters(puzzles)
        states = torch.cat([self.reader(row[None])[0] for row in items])
        at_gap = states[rows, gaps]
        at_end = states[rows, ends]
        return self.head(torch.hstack([at_gap, at_end]))


# %% wrong filler-ignores-a-letter
class RecurrentBlankFiller(nn.Module):
    def __init__(self, vocab_size, emb_dim, hidden):
        super().__init__()
        self.blank = vocab_size
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.reader = nn.GRU(emb_dim, hidden, batch_first=True)
        self.head = nn.Linear(2 * hidden, vocab_size)

    def forward(self, puzzles):
        rows = torch.arange(len(puzzles))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        ends = ((puzzles != 0).sum(dim=1) - 1).clamp(min=1)
        items = self.letters(puzzles)
        states, _ = self.reader(items)
        at_gap = states[rows, gaps]
        at_end = states[rows, ends - 1]
        return self.head(torch.hstack([at_gap, at_end]))


# %% wrong filler-depends-on-width
class RecurrentBlankFiller(nn.Module):
    def __init__(self, vocab_size, emb_dim, hidden):
        super().__init__()
        self.blank = vocab_size
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.reader = nn.GRU(emb_dim, hidden, batch_first=True)
        self.head = nn.Linear(2 * hidden, vocab_size)

    def forward(self, puzzles):
        rows = torch.arange(len(puzzles))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        ends = (puzzles != 0).sum(dim=1) - 1
        items = self.letters(puzzles)
        states, _ = self.reader(items)
        at_gap = states[rows, gaps]
        at_end = states[:, -1]
        return self.head(torch.hstack([at_gap, at_end]))


# %% wrong filler-ignores-order
class RecurrentBlankFiller(nn.Module):
    def __init__(self, vocab_size, emb_dim, hidden):
        super().__init__()
        self.blank = vocab_size
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.reader = nn.GRU(emb_dim, hidden)
        self.head = nn.Linear(2 * hidden, vocab_size)

    def forward(self, puzzles):
        rows = torch.arange(len(puzzles))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        ends = (puzzles != 0).sum(dim=1) - 1
        items = self.letters(puzzles)
        states = torch.cat([self.reader(row[None])[0] for row in items]).cumsum(1)
        at_gap = states[rows, gaps]
        at_end = states[rows, ends]
        return self.head(torch.hstack([at_gap, at_end]))


# %% wrong filler-not-recurrent
class RecurrentBlankFiller(nn.Module):
    def __init__(self, vocab_size, emb_dim, hidden):
        super().__init__()
        self.blank = vocab_size
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.reader = nn.Linear(emb_dim, hidden)
        self.head = nn.Linear(2 * hidden, vocab_size)

    def forward(self, puzzles):
        rows = torch.arange(len(puzzles))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        ends = (puzzles != 0).sum(dim=1) - 1
        items = self.letters(puzzles)
        states = self.reader(items).cumsum(1).tanh().cumsum(1)
        at_gap = states[rows, gaps]
        at_end = states[rows, ends]
        return self.head(torch.hstack([at_gap, at_end]))


# %% wrong filler-parameter-idle
class RecurrentBlankFiller(nn.Module):
    def __init__(self, vocab_size, emb_dim, hidden):
        super().__init__()
        self.blank = vocab_size
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.reader = nn.GRU(emb_dim, hidden, batch_first=True)
        self.head = nn.Linear(2 * hidden, vocab_size)

    def forward(self, puzzles):
        rows = torch.arange(len(puzzles))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        ends = (puzzles != 0).sum(dim=1) - 1
        items = self.letters(puzzles)
        states, _ = self.reader(items.detach())
        at_gap = states[rows, gaps]
        at_end = states[rows, ends]
        return self.head(torch.hstack([at_gap, at_end]))


# %% right
class AttentiveBlankFiller(nn.Module):
    def __init__(self, vocab_size, max_width, dim, heads):
        super().__init__()
        self.blank = vocab_size
        self.furthest = max_width - 1
        self.letters = nn.Embedding(vocab_size + 1, dim)
        self.distances = nn.Embedding(2 * self.furthest + 1, dim)
        self.attention = nn.MultiheadAttention(dim, heads, batch_first=True)
        self.mix = nn.Linear(2 * dim, 4 * dim)
        self.head = nn.Linear(4 * dim, vocab_size)

    def forward(self, puzzles):
        rows, places = (torch.arange(len(puzzles)), torch.arange(puzzles.shape[1]))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        padding = (puzzles == 0).float()
        offsets = places - gaps[:, None] + self.furthest
        items = self.letters(puzzles) + self.distances(offsets)
        query = items[rows, gaps][:, None]
        found, _ = self.attention(query, items, items, key_padding_mask=puzzles == 0)
        present = (1 - padding)[:, :, None]
        mean = (items * present).sum(dim=1) / present.sum(dim=1)
        mixed = self.mix(torch.hstack([found[:, 0], mean]))
        return self.head(F.relu(mixed))


# %% right
class AttentiveBlankFiller(nn.Module):
    def __init__(self, vocab_size, max_width, dim, heads):
        super().__init__()
        self.blank = vocab_size
        self.furthest = max_width - 1
        self.letters = nn.Embedding(vocab_size + 1, dim)
        self.distances = nn.Embedding(2 * self.furthest + 1, dim)
        self.attention = nn.MultiheadAttention(dim, heads, batch_first=True)
        self.mix = nn.Linear(2 * dim, 4 * dim)
        self.head = nn.Linear(4 * dim, vocab_size)

    def forward(self, puzzles):
        rows, places = (torch.arange(len(puzzles)), torch.arange(puzzles.shape[1]))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        padding = (puzzles == 0).float()
        offsets = places - gaps[:, None] + self.furthest
        items = self.letters(puzzles) + self.distances(offsets)
        query = items[rows, gaps][:, None]
        found, _ = self.attention(query, items, items, key_padding_mask=-1e9 * padding)
        present = (1 - padding)[:, :, None]
        mean = (items * present).sum(dim=1) / present.sum(dim=1)
        mixed = self.mix(torch.hstack([found[:, 0], mean]))
        return self.head(F.relu(mixed))


# %% right
class AttentiveBlankFiller(nn.Module):
    def __init__(self, vocab_size, max_width, dim, heads):
        super().__init__()
        self.blank = vocab_size
        self.furthest = max_width - 1
        self.letters = nn.Embedding(vocab_size + 1, dim)
        self.distances = nn.Embedding(2 * self.furthest + 1, dim)
        self.attention = nn.MultiheadAttention(dim, heads, batch_first=True)
        self.mix = nn.Linear(2 * dim, 4 * dim)
        self.head = nn.Linear(4 * dim, vocab_size)

    def forward(self, puzzles):
        rows, places = (torch.arange(len(puzzles)), torch.arange(puzzles.shape[1]))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        padding = (puzzles == 0).float()
        offsets = places - gaps[:, None] + self.furthest
        items = self.letters(puzzles) + self.distances(offsets)
        query = items[rows, gaps][:, None]
        found, _ = self.attention(
            query, items, items, key_padding_mask=(1 - padding).log(), need_weights=False
        )
        present = (1 - padding)[:, :, None]
        mean = (items * present).sum(dim=1) / present.sum(dim=1)
        mixed = self.mix(torch.hstack([found[:, 0], mean]))
        return self.head(F.relu(mixed))


# %% right
class AttentiveBlankFiller(nn.Module):
    def __init__(self, vocab_size, max_width, dim, heads):
        super().__init__()
        self.blank = vocab_size
        self.furthest = max_width - 1
        self.letters = nn.Embedding(vocab_size + 1, dim)
        self.distances = nn.Embedding(2 * self.furthest + 1, dim)
        self.attention = nn.MultiheadAttention(dim, heads, batch_first=True)
        self.mix = nn.Linear(2 * dim, 4 * dim)
        self.head = nn.Linear(4 * dim, vocab_size)

    def forward(self, puzzles):
        rows, places = (torch.arange(len(puzzles)), torch.arange(puzzles.shape[1]))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        padding = (puzzles == 0).float()
        offsets = places - gaps[:, None] + self.furthest
        items = self.letters(puzzles) + self.distances(offsets)
        query = items[rows, gaps][:, None]
        names = [row[ids != 0][None] for row, ids in zip(items, puzzles)]
        found = torch.cat([self.attention(q[None], name, name)[0] for q, name in zip(query, names)])
        present = (1 - padding)[:, :, None]
        mean = (items * present).sum(dim=1) / present.sum(dim=1)
        mixed = self.mix(torch.hstack([found[:, 0], mean]))
        return self.head(F.relu(mixed))


# %% right
class AttentiveBlankFiller(nn.Module):
    def __init__(self, vocab_size, max_width, dim, heads):
        super().__init__()
        self.blank = vocab_size
        self.furthest = max_width - 1
        self.letters = nn.Embedding(vocab_size + 1, dim)
        self.distances = nn.Embedding(2 * self.furthest + 1, dim)
        self.attention = nn.MultiheadAttention(dim, heads, batch_first=True)
        self.mix = nn.Linear(2 * dim, 4 * dim)
        self.head = nn.Linear(4 * dim, vocab_size)

    def forward(self, puzzles):
        rows, places = (torch.arange(len(puzzles)), torch.arange(puzzles.shape[1]))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        padding = (puzzles == 0).float()
        offsets = places - gaps[:, None] + self.furthest
        items = self.letters(puzzles) + self.distances(offsets)
        found, _ = self.attention(items, items, items, key_padding_mask=puzzles == 0)
        present = (1 - padding)[:, :, None]
        mean = (items * present).sum(dim=1) / present.sum(dim=1)
        mixed = self.mix(torch.hstack([found[rows, gaps], mean]))
        return self.head(F.relu(mixed))


# %% wrong filler-depends-on-width
class AttentiveBlankFiller(nn.Module):
    def __init__(self, vocab_size, max_width, dim, heads):
        super().__init__()
        self.blank = vocab_size
        self.furthest = max_width - 1
        self.letters = nn.Embedding(vocab_size + 1, dim)
        self.distances = nn.Embedding(2 * self.furthest + 1, dim)
        self.attention = nn.MultiheadAttention(dim, heads, batch_first=True)
        self.mix = nn.Linear(2 * dim, 4 * dim)
        self.head = nn.Linear(4 * dim, vocab_size)

    def forward(self, puzzles):
        rows, places = (torch.arange(len(puzzles)), torch.arange(puzzles.shape[1]))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        padding = (puzzles == 0).float()
        offsets = places - gaps[:, None] + self.furthest
        items = self.letters(puzzles) + self.distances(offsets)
        query = items[rows, gaps][:, None]
        found, _ = self.attention(query, items, items, key_padding_mask=-padding)
        present = (1 - padding)[:, :, None]
        mean = (items * present).sum(dim=1) / present.sum(dim=1)
        mixed = self.mix(torch.hstack([found[:, 0], mean]))
        return self.head(F.relu(mixed))


# %% wrong filler-depends-on-width
class AttentiveBlankFiller(nn.Module):
    def __init__(self, vocab_size, max_width, dim, heads):
        super().__init__()
        self.blank = vocab_size
        self.furthest = max_width - 1
        self.letters = nn.Embedding(vocab_size + 1, dim)
        self.distances = nn.Embedding(2 * self.furthest + 1, dim)
        self.attention = nn.MultiheadAttention(dim, heads, batch_first=True)
        self.mix = nn.Linear(2 * dim, 4 * dim)
        self.head = nn.Linear(4 * dim, vocab_size)

    def forward(self, puzzles):
        rows, places = (torch.arange(len(puzzles)), torch.arange(puzzles.shape[1]))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        padding = (puzzles == 0).float()
        offsets = places - gaps[:, None] + self.furthest
        items = self.letters(puzzles) + self.distances(offsets)
        query = items[rows, gaps][:, None]
        found, _ = self.attention(query, items, items, key_padding_mask=-12 * padding)
        present = (1 - padding)[:, :, None]
        mean = (items * present).sum(dim=1) / present.sum(dim=1)
        mixed = self.mix(torch.hstack([found[:, 0], mean]))
        return self.head(F.relu(mixed))


# %% wrong filler-depends-on-width
class AttentiveBlankFiller(nn.Module):
    def __init__(self, vocab_size, max_width, dim, heads):
        super().__init__()
        self.blank = vocab_size
        self.furthest = max_width - 1
        self.letters = nn.Embedding(vocab_size + 1, dim)
        self.distances = nn.Embedding(2 * self.furthest + 1, dim)
        self.attention = nn.MultiheadAttention(dim, heads, batch_first=True)
        self.mix = nn.Linear(2 * dim, 4 * dim)
        self.head = nn.Linear(4 * dim, vocab_size)

    def forward(self, puzzles):
        rows, places = (torch.arange(len(puzzles)), torch.arange(puzzles.shape[1]))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        padding = (puzzles == 0).float()
        offsets = places - gaps[:, None] + self.furthest
        items = self.letters(puzzles) + self.distances(offsets)
        query = items[rows, gaps][:, None]
        found, _ = self.attention(query, items, items, key_padding_mask=1 - padding)
        present = (1 - padding)[:, :, None]
        mean = (items * present).sum(dim=1) / present.sum(dim=1)
        mixed = self.mix(torch.hstack([found[:, 0], mean]))
        return self.head(F.relu(mixed))


# %% wrong filler-depends-on-width
class AttentiveBlankFiller(nn.Module):
    def __init__(self, vocab_size, max_width, dim, heads):
        super().__init__()
        self.blank = vocab_size
        self.furthest = max_width - 1
        self.letters = nn.Embedding(vocab_size + 1, dim)
        self.distances = nn.Embedding(2 * self.furthest + 1, dim)
        self.attention = nn.MultiheadAttention(dim, heads, batch_first=True)
        self.mix = nn.Linear(2 * dim, 4 * dim)
        self.head = nn.Linear(4 * dim, vocab_size)

    def forward(self, puzzles):
        rows, places = (torch.arange(len(puzzles)), torch.arange(puzzles.shape[1]))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        padding = (puzzles == 0).float()
        offsets = places - gaps[:, None] + self.furthest
        items = self.letters(puzzles) + self.distances(offsets)
        items = items * (1 - padding)[:, :, None]
        query = items[rows, gaps][:, None]
        found, _ = self.attention(query, items, items, key_padding_mask=padding)
        present = (1 - padding)[:, :, None]
        mean = (items * present).sum(dim=1) / present.sum(dim=1)
        mixed = self.mix(torch.hstack([found[:, 0], mean]))
        return self.head(F.relu(mixed))


# %% wrong filler-not-finite
class AttentiveBlankFiller(nn.Module):
    def __init__(self, vocab_size, max_width, dim, heads):
        super().__init__()
        self.blank = vocab_size
        self.furthest = max_width - 1
        self.letters = nn.Embedding(vocab_size + 1, dim)
        self.distances = nn.Embedding(2 * self.furthest + 1, dim)
        self.attention = nn.MultiheadAttention(dim, heads, batch_first=True)
        self.mix = nn.Linear(2 * dim, 4 * dim)
        self.head = nn.Linear(4 * dim, vocab_size)

    def forward(self, puzzles):
        rows, places = (torch.arange(len(puzzles)), torch.arange(puzzles.shape[1]))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        padding = (puzzles == 0).float()
        offsets = places - gaps[:, None] + self.furthest
        items = self.letters(puzzles) + self.distances(offsets)
        query = items[rows, gaps][:, None]
        found, _ = self.attention(query, items, items, key_padding_mask=puzzles != 0)
        present = (1 - padding)[:, :, None]
        mean = (items * present).sum(dim=1) / present.sum(dim=1)
        mixed = self.mix(torch.hstack([found[:, 0], mean]))
        return self.head(F.relu(mixed))


# %% wrong filler-not-finite
class AttentiveBlankFiller(nn.Module):
    def __init__(self, vocab_size, max_width, dim, heads):
        super().__init__()
        self.blank = vocab_size
        self.furthest = max_width - 1
        self.letters = nn.Embedding(vocab_size + 1, dim)
        self.distances = nn.Embedding(2 * self.furthest + 1, dim)
        self.attention = nn.MultiheadAttention(dim, heads, batch_first=True)
        self.mix = nn.Linear(2 * dim, 4 * dim)
        self.head = nn.Linear(4 * dim, vocab_size)

    def forward(self, puzzles):
        rows, places = (torch.arange(len(puzzles)), torch.arange(puzzles.shape[1]))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        padding = (puzzles == 0).float()
        offsets = places - gaps[:, None] + self.furthest
        items = self.letters(puzzles) + self.distances(offsets)
        query = items[rows, gaps][:, None]
        found, _ = self.attention(query, items, items, key_padding_mask=padding * -math.inf)
        present = (1 - padding)[:, :, None]
        mean = (items * present).sum(dim=1) / present.sum(dim=1)
        mixed = self.mix(torch.hstack([found[:, 0], mean]))
        return self.head(F.relu(mixed))


# %% wrong filler-ignores-order
class AttentiveBlankFiller(nn.Module):
    def __init__(self, vocab_size, max_width, dim, heads):
        super().__init__()
        self.blank = vocab_size
        self.furthest = max_width - 1
        self.letters = nn.Embedding(vocab_size + 1, dim)
        self.distances = nn.Embedding(2 * self.furthest + 1, dim)
        self.attention = nn.MultiheadAttention(dim, heads, batch_first=True)
        self.mix = nn.Linear(2 * dim, 4 * dim)
        self.head = nn.Linear(4 * dim, vocab_size)

    def forward(self, puzzles):
        rows, places = (torch.arange(len(puzzles)), torch.arange(puzzles.shape[1]))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        padding = (puzzles == 0).float()
        offsets = places - gaps[:, None] + self.furthest
        items = self.letters(puzzles) + self.distances(offsets)
        query = items[rows, gaps][:, None]
        found, _ = self.attention(query, items, items, key_padding_mask=padding)
        present = (1 - padding)[:, :, None]
        mean = (items * present).sum(dim=1) / present.sum(dim=1)
        mixed = self.mix(torch.hstack([query[:, 0], mean]))
        return self.head(F.relu(mixed))


# %% wrong filler-ignores-order
class AttentiveBlankFiller(nn.Module):
    def __init__(self, vocab_size, max_width, dim, heads):
        super().__init__()
        self.blank = vocab_size
        self.furthest = max_width - 1
        self.letters = nn.Embedding(vocab_size + 1, dim)
        self.distances = nn.Embedding(2 * self.furthest + 1, dim)
        self.attention = nn.MultiheadAttention(dim, heads, batch_first=True)
        self.mix = nn.Linear(2 * dim, 4 * dim)
        self.head = nn.Linear(4 * dim, vocab_size)

    def forward(self, puzzles):
        rows, places = (torch.arange(len(puzzles)), torch.arange(puzzles.shape[1]))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        padding = (puzzles == 0).float()
        offsets = places - gaps[:, None] + self.furthest
        items = self.letters(puzzles)
        query = items[rows, gaps][:, None]
        found, _ = self.attention(query, items, items, key_padding_mask=puzzles == 0)
        present = (1 - padding)[:, :, None]
        mean = (items * present).sum(dim=1) / present.sum(dim=1)
        mixed = self.mix(torch.hstack([found[:, 0], mean]))
        return self.head(F.relu(mixed))


# %% wrong puzzles-poorly-mixed
def deal_blank_puzzles(
    words: list[str], stoi: dict[str, int], width: int, batch_size: int, generator: torch.Generator
) -> list[Batch]:
    spellings, places = [], []
    for word in words:
        if len(word) > width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = torch.tensor(spellings), torch.tensor(places)
    order = torch.randperm(len(grid), generator=generator)
    batches = []
    for picked in torch.arange(len(grid)).split(batch_size):
        picked = picked[torch.randperm(len(picked), generator=generator)]
        puzzles, columns = grid[picked], gaps[picked]
        rows = torch.arange(len(picked))
        answers = grid[picked, columns]
        puzzles[rows, columns] = len(stoi)
        batches.append((puzzles, answers))
    return batches


# %% wrong puzzles-mixed-in-part
def deal_blank_puzzles(
    words: list[str], stoi: dict[str, int], width: int, batch_size: int, generator: torch.Generator
) -> list[Batch]:
    spellings, places = [], []
    for word in words:
        if len(word) > width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = torch.tensor(spellings), torch.tensor(places)
    order = torch.randperm(len(grid), generator=generator)
    batches = []
    for picked in gaps.argsort(stable=True).split(batch_size):
        picked = picked[torch.randperm(len(picked), generator=generator)]
        puzzles, columns = grid[picked], gaps[picked]
        rows = torch.arange(len(picked))
        answers = grid[picked, columns]
        puzzles[rows, columns] = len(stoi)
        batches.append((puzzles, answers))
    return batches


# %% wrong puzzles-mixed-in-part
def deal_blank_puzzles(
    words: list[str], stoi: dict[str, int], width: int, batch_size: int, generator: torch.Generator
) -> list[Batch]:
    spellings, places = [], []
    for word in words:
        if len(word) > width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = torch.tensor(spellings), torch.tensor(places)
    windows = torch.arange(len(grid)).split(2 * batch_size)
    order = torch.cat([w[torch.randperm(len(w), generator=generator)] for w in windows])
    batches = []
    for picked in order.split(batch_size):
        puzzles, columns = grid[picked], gaps[picked]
        rows = torch.arange(len(picked))
        answers = grid[picked, columns]
        puzzles[rows, columns] = len(stoi)
        batches.append((puzzles, answers))
    return batches
