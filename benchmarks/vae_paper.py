"""The VAE paper's experiments, on our pictures and drives."""

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import common, objectives
from benchmarks.descriptors import ImageNetVlad, phog, to_tensor
from benchmarks.objectives import PAPER_WIDTHS, PaperEncoder
from scene_categorizer import Categorizer
from scene_categorizer.perception.decode import decode
from scene_categorizer.perception.frame import Frame
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.sampling import read_samples
from scene_categorizer.sources.labels import labels_at, read_labels
from scene_categorizer.training.device import fast_float
from scene_categorizer.training.trunks import TRUNKS
from scene_categorizer.training.vae import Decoder
from support.needs import FORMAT_1

CLASSES = ("rural", "suburban", "urban")
FLOAT = fast_float(torch.device("cpu"))


def fit_vae(pictures, objective, epochs):
    """Without labels, at the paper's constant learning rate. Gives the encoding and decoding."""
    torch.manual_seed(0)
    side, trunk = pictures.shape[1], TRUNKS["fast"].build()
    early = torch.nn.Sequential(trunk.stem, trunk.blocks[:4]).eval().requires_grad_(False)
    encoder, decoder = (
        PaperEncoder(side, 128),
        Decoder(128, (side // 32,) * 2, PAPER_WIDTHS[::-1], normalised=True),
    )
    both = torch.nn.ModuleList([encoder, decoder]).to(memory_format=torch.channels_last)
    optimiser = torch.optim.Adam(both.parameters(), 0.005, fused=True)

    def narrow(module):
        return torch.autocast("cpu", FLOAT, enabled=torch.float32 != FLOAT)(module)

    for _ in range(epochs):
        for rows in torch.randperm(len(pictures)).split(64)[:-1]:
            shown = to_tensor(pictures[rows.numpy()])
            batch = objectives.Batch(
                shown,
                *narrow(encoder)(shown),
                lambda z: narrow(decoder)(z).float(),
                lambda x: early(255 * x),
            )
            optimiser.zero_grad()
            objective(batch).backward()
            optimiser.step()
    both.eval().requires_grad_(False)

    def encode(some):
        mean = torch.cat([encoder(part)[0] for part in to_tensor(some).split(64)])
        return (
            objectives.choices(mean).exp().flatten(1)
            if objective is objectives.categorical
            else mean
        )

    return encode, decoder


def probe(features, labels):
    classifier = LogisticRegression(C=0.01, class_weight="balanced", max_iter=300)
    return make_pipeline(StandardScaler(), classifier).fit(features, labels)


def accuracy(answers, truth):
    """The mean over the classes, so that chance is a third as on the paper's even test set."""
    return f"{np.mean([np.mean(answers[truth == name] == name) for name in set(truth)]):.1%}"


def drive_frames(data):
    frames = []
    for path in common.drives(data):
        samples, _ = read_samples(Job(path), 1.0)
        labels, _ = labels_at(
            read_labels(Job(path).labels_path()), np.array([s.time for s in samples])
        )
        frames += [
            (Frame(s.jpeg, compressed=True), label)
            for s, label in zip(samples, labels, strict=True)
            if label in CLASSES
        ]
    return [frame for frame, _ in frames], np.array([label for _, label in frames])


def main():
    given = common.arguments(__doc__, epochs=6, each=700)
    torch.set_num_threads(1)
    pool = common.examples(given.data, "train")
    pool = [pool[row] for row in np.random.default_rng(0).permutation(len(pool))]
    learn = [e for name in CLASSES for e in [e for e in pool if e.category == name][: given.each]]
    test = [e for e in common.examples(given.data, "test") if e.category in CLASSES]
    taught, truth = (np.array([e.category for e in listed]) for listed in (learn, test))

    small, small_test = (common.load(listed, ResizeTransform(64, 64)) for listed in (learn, test))
    rows = []
    for name, objective in objectives.OBJECTIVES.items():
        encode, decoder = fit_vae(small, objective, given.epochs)
        latent = encode(small_test)
        error = (decoder(latent) - to_tensor(small_test)).square().mean()
        rows.append(
            (
                name,
                f"{-10 * error.log10():.1f} dB",
                accuracy(probe(encode(small), taught).predict(latent), truth),
            )
        )
    common.publish(
        "papers.md", "objectives", ("objective", "reconstruction (PSNR)", "linear accuracy"), rows
    )

    frames, driven = drive_frames(given.data)
    shipped = Categorizer(FORMAT_1 / "model.onnx")
    square, random = ResizeTransform(128, 128), np.random.default_rng(0)
    pictures = common.load(learn, square)
    vlad = ImageNetVlad(pictures)
    contenders = {
        "Random, 4096": (lambda p: random.random((len(p), 4096)), "34.3%", "-", 0.071),
        "Random, 128": (lambda p: random.random((len(p), 128)), "28.6%", "-", 0.003),
        "NetVLAD, 4096": (vlad, "99.3%", "97.6%", 27.6),
        "NetVLAD, 128": (vlad.cropped, "94.3%", "94.3%", 27.6),
        "PHOG, 1260": (phog, "84.3%", "91.2%", 0.124),
        "DIP-VAE, 128": (
            fit_vae(pictures, objectives.dip, given.epochs)[0],
            "82.9%",
            "93.6%",
            0.060,
        ),
        "Our latent in release 0.1.0, 128": (
            lambda p: np.array([shipped(one).descriptor for one in p]),
            "-",
            "-",
            "-",
        ),
    }
    rows = []
    for name, (describe, *paper) in contenders.items():
        transform = shipped.transform if name.startswith("Our") else square
        classifier, shown = (
            probe(describe(common.load(learn, transform)), taught),
            common.load(test, transform),
        )
        on_stills = accuracy(classifier.predict(describe(shown)), truth)
        on_drives = accuracy(
            classifier.predict(describe(np.stack([decode(f, transform) for f in frames]))),
            driven,
        )
        (taken,) = common.interleaved([describe], shown[:20, None])
        rows.append((name, on_stills, paper[0], on_drives, paper[1], f"{taken:.3f}", paper[2]))
    header = ("descriptor", "pictures", "paper", "drives", "paper", "ms", "paper")
    common.publish("papers.md", "descriptors", header, rows)


if __name__ == "__main__":
    main()
