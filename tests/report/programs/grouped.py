import asyncio


async def shard(number):
    error = ValueError(f"shard {number} is empty") if number == 0 else KeyError("labels")
    error.add_note("while reading the corpus")
    raise error


async def main():
    async with asyncio.TaskGroup() as group:
        group.create_task(shard(0))
        group.create_task(shard(1))


asyncio.run(main())
