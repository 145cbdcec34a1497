"""Reports of crashes in a made-up library, so that no entry matches them."""

SEAL = "could not seal shard {shard} because its manifest is still open"


def crash(message=SEAL, kind="ShardError", function="seal", home="ada", shard=3, code="writer.close()"):
    return f"""It stops after a while.

```
Traceback (most recent call last):
  File "/home/{home}/job.py", line {shard + 10}, in <module>
    {code}
  File "/home/{home}/env/lib/python3.11/site-packages/sharder/writer.py", line 88, in {function}
    raise {kind}(problem)
{kind}: {message.format(shard=shard)}
```
"""


OTHER = crash("the learning rate must be positive", "ValueError", "schedule", code="plan()")
