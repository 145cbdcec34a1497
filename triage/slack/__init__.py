"""The Slack bot: listeners put requests in a durable queue, and workers answer them."""
