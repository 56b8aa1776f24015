"""`train --clean`: a starting point that holds only published weights and the user's pictures."""

import torch
from torch import nn
from torch.nn import functional

from scene_categorizer.base.progress import tracked
from scene_categorizer.training.augment import sample
from scene_categorizer.training.device import single_threaded
from scene_categorizer.training.export import FrozenTrunk, Trained, decoder_graph
from scene_categorizer.training.network import HIDDEN, LATENT, Classifier
from scene_categorizer.training.plan import Plan, untrained_metadata
from scene_categorizer.training.trunks import TrunkDescription
from scene_categorizer.training.vae import DipVae
from scene_categorizer.training.views import Views

_STEPS, _BATCH = 400, 64


@single_threaded()
def clean_start(plan: Plan, description: TrunkDescription, seed: int) -> tuple[Trained, Views]:
    """The published trunk with a VAE trained on the plan's pictures, and their cached features."""
    torch.manual_seed(seed)
    trunk = FrozenTrunk.of(description.build(), sample(plan.examples, description.transform))
    views = Views(trunk, plan.examples, seed)
    classifier, vae = Classifier(trunk.shape, plan.heads), DipVae(trunk.shape[0])
    # From any view, the latent must also give the plain picture's features, which steadies it.
    from_latent = nn.Linear(LATENT, trunk.shape[0])
    wanted = views.pooled[:, 0] - views.pooled[:, 0].mean(0)
    optimiser = torch.optim.AdamW(nn.ModuleList([classifier.latent, vae, from_latent]).parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, _STEPS)
    for _ in tracked(range(_STEPS), "Training the VAE"):
        rows, chosen = (torch.randint(count, (_BATCH,)) for count in views.pooled.shape[:2])
        _, pooled, latent = classifier.encode(views.features(rows, chosen))
        likeness = functional.cosine_similarity(from_latent(latent), wanted[rows]).mean()
        optimiser.zero_grad()
        (vae(pooled, latent, views.plain[rows, chosen]) - likeness).backward()
        optimiser.step()
        schedule.step()
    metadata = untrained_metadata(plan, description, trunk.output, [])
    decoder = decoder_graph(vae.decoder)
    return Trained(trunk, classifier.eval(), metadata, decoder, torch.zeros(0, HIDDEN)), views
