"""A plan of real size, 18 todos in 6 layers, and random ones."""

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


def random_graph(seed):
    """Some have cycles, and edges to a missing todo."""
    dice = random.Random(seed)
    ids = [f"t{n}{'x' * dice.randrange(6)}" for n in range(dice.randint(1, 22))]
    density, wild = dice.choice([0.05, 0.15, 0.3, 0.7]), dice.random() < 0.3
    edges = [(b, a) for n, a in enumerate(ids) for b in ids[n + 1 :] if dice.random() < density]
    edges += [(dice.choice(ids), dice.choice([*ids, "gone"])) for _ in range(3 * wild)]
    dice.shuffle(ids)
    return Graph(tuple(ids), tuple(edges))
