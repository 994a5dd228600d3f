# %% The error that the tables cannot see | divide afterwards
def shared_share(answers, truth):
    bias = answers.mean(axis=0) - truth
    return np.mean(bias**2 / np.mean((answers - truth) ** 2, axis=0))


# %% The error that the tables cannot see | not a sum
def shared_share(answers, truth):
    return np.sum((answers.mean(axis=0) - truth) ** 2) / np.sum((answers - truth) ** 2)
