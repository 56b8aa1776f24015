"""OpenSceneVLAD's experiments on the landmarks: trained by day, tested by night and in weather."""

import csv
from types import SimpleNamespace

import numpy as np
import torch
from scipy.stats import weibull_min
from torch.nn.functional import cross_entropy

from benchmarks import common
from scene_categorizer.reporting.metrics import confusion, indices, macro_f1
from scene_categorizer.training.network import HIDDEN, LATENT, Neck
from scene_categorizer.training.targets import atypical, second_opinion
from scene_categorizer.training.trunks import TRUNKS

NAMES = ["pedestrian_crossing", "junction", "overpass", "bridge", "none"]
KNOWN = 4
STEPS, SEEDS = 300, 3


def conditions(data):
    """BDD100K's labelled pictures by condition. Only the train split's fine days teach."""
    with (data / "stills/labels.csv").open() as table:
        weather = {row["file"]: row["bdd_weather"] for row in csv.DictReader(table)}
    sets = {name: [] for name in ("learn", "val", "day", "night", "bad weather")}
    for split, by_day in (("train", "learn"), ("val", "val"), ("test", "day")):
        for e in common.examples(data, split):
            if e.source == "bdd" and e.landmark in NAMES:
                bad = weather[f"bdd/{e.path.name}"] in ("rainy", "snowy", "foggy")
                sets["night" if e.night else "bad weather" if bad else by_day].append(e)
    sets["learn"] = [e for e in sets["learn"] if e.landmark != "none"]
    return sets


class Head(torch.nn.Module):
    """The product's head, with either of its inputs blanked."""

    def __init__(self, scene, vlad):
        super().__init__()
        self.neck, self.scene, self.vlad = Neck(960), scene, vlad
        self.closed, self.open = (torch.nn.Linear(HIDDEN, size) for size in (KNOWN, KNOWN + 1))

    def forward(self, features):
        latent = torch.zeros(len(features), LATENT)
        hidden = self.neck(self.vlad * features, self.scene * features.mean((2, 3)), latent)
        return SimpleNamespace(category=self.closed(hidden), category_open=self.open(hidden))


def fit(features, truth, seed, scene=True, vlad=True, split=None):
    torch.manual_seed(seed)
    head, labels = Head(scene, vlad), torch.from_numpy(truth)
    optimiser = torch.optim.AdamW(head.parameters(), 5e-4, weight_decay=0.05)
    for rows in torch.multinomial(1 / labels.bincount()[labels].sqrt(), STEPS * 32, True).split(32):
        logits = head(features[rows])
        loss = cross_entropy(logits.category, labels[rows])
        if split is not None:
            loss = loss + cross_entropy(logits.category_open, torch.from_numpy(split)[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return head.eval().requires_grad_(False)


def f1(answers, truth):
    return macro_f1(confusion(truth, np.asarray(answers), len(NAMES)))


def by_threshold(logits, threshold):
    confidence, answer = logits.softmax(1).max(1)
    return np.where(confidence < threshold, KNOWN, answer)


def openmax(taught, truth, tail):
    """Bendale and Boult: logits far from their class's mean are handed to the rejected class."""
    right = [taught[(truth == k) & (taught.argmax(1) == k)] for k in range(KNOWN)]
    means = np.array([rows.mean(0) for rows in right])
    tails = [
        np.sort(np.linalg.norm(rows - mean, axis=1))[-tail:]
        for rows, mean in zip(right, means, strict=True)
    ]
    fits = [weibull_min(*weibull_min.fit(distances, floc=0)) for distances in tails]

    def decide(logits):
        far = np.column_stack(
            [
                f.cdf(np.linalg.norm(logits - mean, axis=1))
                for f, mean in zip(fits, means, strict=True)
            ]
        )
        moved = logits * far * (1 - np.argsort(np.argsort(-logits)) / KNOWN)
        return np.column_stack([logits - moved, moved.sum(1)]).argmax(1)

    return decide


def open_set(head, splitting, features, truth):
    """Each method as a function of features, with its one setting chosen on val."""

    def best(candidates):
        return max(candidates, key=lambda decide: f1(decide(features["val"]), truth["val"]))

    taught = head(features["learn"]).category.numpy()
    tails = (openmax(taught, truth["learn"], tail) for tail in (10, 20, 50, 200))
    return {
        ("No rejection", 0.23): lambda x: head(x).category.argmax(1),
        ("Softmax threshold", 0.33): best(
            lambda x, t=t: by_threshold(head(x).category, t)
            for t in (0.5, 0.7, 0.9, 0.97, 0.99, 0.999)
        ),
        ("OpenMax", 0.38): best(
            lambda x, decide=decide: decide(head(x).category.numpy()) for decide in tails
        ),
        ("Intra-class splitting", 0.44): lambda x: splitting(x).category_open.argmax(1),
    }


def main():
    sets = conditions(common.arguments(__doc__).data)
    torch.set_num_threads(1)
    print({name: len(listed) for name, listed in sets.items()})
    trunk = TRUNKS["fast"].build().eval().requires_grad_(False)
    features = {
        name: torch.cat(
            [
                trunk(part)
                for part in torch.from_numpy(common.load(listed, TRUNKS["fast"].transform)).split(
                    16
                )
            ]
        )
        for name, listed in sets.items()
    }
    truth = {name: indices((e.landmark for e in listed), NAMES) for name, listed in sets.items()}
    shown, taught, tests = features["learn"], truth["learn"], ("day", "night", "bad weather")
    opinion = second_opinion(
        shown.mean((2, 3)).numpy(), taught, [e.group for e in sets["learn"]], KNOWN
    )
    split = np.where(atypical(opinion, taught), KNOWN, taught)
    closed, opened = {}, {}
    for seed in range(SEEDS):
        for row, parts in (
            (("NetVLAD alone", 0.57), (False, True)),
            (("Scene features alone", 0.65), (True, False)),
            (("Both", 0.73), (True, True)),
        ):
            head = fit(shown, taught, seed, *parts)
            known = {name: truth[name] < KNOWN for name in tests}
            closed.setdefault(row, []).append(
                [f1(head(features[n][k]).category.argmax(1), truth[n][k]) for n, k in known.items()]
            )
        for row, decide in open_set(
            head, fit(shown, taught, seed, split=split), features, truth
        ).items():
            opened.setdefault(row, []).append(
                [f1(decide(features[name]), truth[name]) for name in tests]
            )
    for table, title, scores in (("closed", "features", closed), ("open", "method", opened)):
        rows = [
            (name, *(f"{v:.2f}" for v in np.mean(runs, 0)), paper)
            for (name, paper), runs in scores.items()
        ]
        common.publish("papers.md", table, (title, *tests, "paper"), rows)


if __name__ == "__main__":
    main()
