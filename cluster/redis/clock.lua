-- The start of each script. The state of a limit is the hash KEYS[1].
--
-- Instants are microseconds since the epoch and spans are nanoseconds, since
-- Lua's numbers cannot hold nanoseconds since the epoch. A script answers
-- {1 if allowed, now, the span until the permit}.
local key = KEYS[1]
local maxWait = tonumber(ARGV[1])

-- All callers share this clock, so skew between them cannot matter. Should it
-- be set back, time stands still: no stretch of it is credited twice.
local time = redis.call('TIME')
local clock = time[1] * 1e6 + time[2]
local stamp = tonumber(redis.call('HGET', key, 'stamp'))
local now = math.max(clock, stamp or 0)

-- A refund names its permit by an instant and a further span.
local refundAt, refundSpan = tonumber(ARGV[5]), tonumber(ARGV[6])

-- save stamps the state and keeps it for a span, after which it would make no
-- difference. Rounding that down would give away permits.
local function save(span)
  redis.call('HSET', key, 'stamp', now)
  redis.call('PEXPIRE', key, math.ceil((now - clock) / 1e3 + span / 1e6) + 1)
end
