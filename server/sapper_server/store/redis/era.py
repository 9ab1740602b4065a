"""A primary's era: a text that changes whenever its data may have gone back to an earlier state.

A script works it out from what Redis says of itself, in the same atomic step as its reads and writes.
Nobody has to notice a change first, so nothing can slip in ahead of the notice.
"""

# The private Redis has its era in the name of its config file, which its watchdog chooses.
# Any other Redis gets a new run id at a restart, and a new replication id when it becomes a primary.
# The commands that are counted are those that put a backup into a Redis while it runs.
LUA_ERA = r"""
local function era()
  local info = redis.call('INFO', 'server', 'replication', 'commandstats')
  local function field(name)
    local _, last = info:find('\n' .. name .. ':', 1, true)
    return last and info:match('^[^\r]*', last + 1) or ''
  end
  local marks = field('config_file'):match('/sapper%-era%-(%x+)%.conf$')
    or field('run_id') .. field('master_replid')
  for _, command in ipairs({'flushall', 'flushdb', 'swapdb', 'restore'}) do
    marks = marks .. ' ' .. (field('cmdstat_' .. command):match('%d+') or 0)
  end
  return redis.sha1hex(marks):sub(1, 16)
end
"""
