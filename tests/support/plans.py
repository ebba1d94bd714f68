"""A plan of real size, 18 todos in 6 layers, and random ones."""

import itertools
import random

from fleet_tui.core.plan import Graph

BILLING = {
    "audit-gateway-calls": [],
    "gateway-client-core": [],
    "money-value-type": [],
    "sandbox-credentials": [],
    "port-card-charges": ["gateway-client-core", "money-value-type", "audit-gateway-calls"],
    "port-partial-refunds": ["gateway-client-core", "money-value-type"],
    "webhook-signatures": ["gateway-client-core"],
    "customer-token-vault": ["gateway-client-core", "sandbox-credentials"],
    "idempotency-keys": ["gateway-client-core"],
    "subscription-renewals": ["port-card-charges", "customer-token-vault"],
    "invoice-pdf-totals": ["money-value-type", "port-card-charges"],
    "dispute-webhooks": ["webhook-signatures", "port-partial-refunds"],
    "dunning-retry-schedule": ["subscription-renewals", "idempotency-keys"],
    "ledger-reconciliation": ["port-partial-refunds", "invoice-pdf-totals", "dispute-webhooks"],
    "admin-refund-screen": ["dispute-webhooks"],
    "checkout-e2e-tests": ["dunning-retry-schedule", "ledger-reconciliation"],
    "operator-runbook": ["ledger-reconciliation", "admin-refund-screen"],
    "remove-old-gateway": ["checkout-e2e-tests", "operator-runbook", "audit-gateway-calls"],
}
PADDINGS = ["", "x", "xx", "xxx", "xxxx", "xxxxx"]


def random_graph(seed):
    """Return a random graph. Some have cycles, and edges to a missing todo."""
    dice = random.Random(seed)
    ids = [f"t{number}" + dice.choice(PADDINGS) for number in range(dice.randint(1, 22))]
    density = dice.choice([0.05, 0.15, 0.3, 0.7])
    has_stray_edges = dice.random() < 0.3
    edges = []
    for earlier, later in itertools.combinations(ids, 2):
        if dice.random() < density:
            edges.append((later, earlier))
    if has_stray_edges:
        for _ in range(3):
            edges.append((dice.choice(ids), dice.choice([*ids, "gone"])))
    dice.shuffle(ids)
    return Graph(tuple(ids), tuple(edges))
