"""`doctor` fails wherever a channel would hear nothing without anyone being at fault."""

from tests.support.bot import AREAS, running_bot
from tests.support.process import commitcast, write_config


async def problems(folder, workspace):
    finished = await commitcast(folder, "doctor", variables=workspace.environment())
    found = [line for line in finished.output.splitlines() if line.startswith("problem")]
    assert finished.status == bool(found)
    return found


async def test_a_shared_channel_needs_the_line_that_is_printed(workspace, tmp_path):
    shared = workspace.channel("amd")
    shared.shared = True
    write_config(tmp_path)
    (problem,) = await problems(tmp_path, workspace)
    assert "#amd" in problem and f'share_with = ["{shared.id}"]' in problem
    write_config(tmp_path, {"share_with": [shared.id]})
    assert await problems(tmp_path, workspace) == []


async def test_a_subscription_whose_area_is_gone(workspace, tmp_path):
    async with running_bot(workspace, tmp_path):
        await workspace.command("subscribe CPU", "general")
        await workspace.command("subscribe ROCDL", "general")
    write_config(tmp_path, {"areas": AREAS[:1]})
    (problem,) = await problems(tmp_path, workspace)
    assert all(words in problem for words in (workspace.channel("general").id, "CPU", "can no longer fire"))
