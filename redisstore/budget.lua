-- One budget that many processes spend. KEYS[1] is its state and KEYS[2] its
-- queue; ARGV[1] is "take" or "report". Times are seconds on Redis's clock.
--
-- tokens is a lower bound on the server's bucket: a request is deducted when it
-- is granted, which is before the server charges it.

local MARGIN = 2 -- tokens always left, against error in the estimate
local GRACE = 1  -- how long a place in the queue outlives the time that it was told to ask again
local IDLE = 10  -- after which no request is still taken to be in flight

local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6

local s = {}
local fields = {'tokens', 'at', 'limit', 'rate', 'readAt', 'reserve', 'granted', 'grantedAt', 'settled', 'turns', 'pausedUntil', 'status'}
for i, value in ipairs(redis.call('HMGET', KEYS[1], unpack(fields))) do
  s[fields[i]] = tonumber(value) or 0
end
s.tokens = math.min(s.limit, s.tokens + s.rate * math.max(now - s.at, 0))
s.at = now
if now - s.grantedAt > IDLE then
  s.settled = s.granted -- whoever has not reported has died
end

-- queue returns a member's turn, the cost of the claims ahead of it, and how
-- many other members wait.
local function queue(member)
  local places, turn = {}, s.turns + 1
  local flat = redis.call('HGETALL', KEYS[2])
  for i = 1, #flat, 2 do
    local place = cmsgpack.unpack(flat[i + 1])
    if place.expires < now then
      redis.call('HDEL', KEYS[2], flat[i])
    elseif flat[i] == member then
      turn = place.turn
    else
      places[#places + 1] = place
    end
  end
  local ahead = 0
  for _, place in ipairs(places) do
    ahead = ahead + (place.turn < turn and place.cost or 0)
  end
  s.turns = math.max(s.turns, turn)
  return turn, ahead, #places
end

-- take grants from cost to most tokens. It returns {microseconds to wait,
-- status of a pause, mark, tokens}.
local function take(member, cost, most, keep)
  local tokens = most
  if s.pausedUntil > now then
    return {math.ceil((s.pausedUntil - now) * 1e6), s.status, 0, 0}
  end
  if s.rate > 0 then
    local turn, ahead, others = queue(member)
    local room = math.max(s.limit - cost, 0)
    keep = math.min(keep, room)
    local spare = keep + math.min(MARGIN + s.reserve, (room - keep) / 2)
    local wait = (ahead + math.min(cost, s.limit) + spare - s.tokens) / s.rate
    if wait > 0 then
      wait = math.min(wait, 5) -- so that news reaches those who wait
      redis.call('HSET', KEYS[2], member, cmsgpack.pack({turn = turn, cost = cost, expires = now + wait + GRACE}))
      redis.call('EXPIRE', KEYS[2], IDLE)
      return {math.ceil(wait * 1e6), 0, 0, 0}
    end
    redis.call('HDEL', KEYS[2], member)
    -- Of what nobody has claimed, it gets a share that leaves some for newcomers.
    tokens = math.min(most, cost + math.floor(-wait * s.rate / (others + 2)))
  end
  s.tokens, s.granted, s.grantedAt = s.tokens - tokens, s.granted + tokens, now
  return {0, 0, s.settled + 1, tokens}
end

local function report(taken, mark, charged, took, limit, remaining, rate, pause, status)
  if now + pause > s.pausedUntil and pause > 0 then
    s.pausedUntil, s.status = now + pause, status
  end
  -- Whatever overlapped the request may have been charged after it.
  local overlap = math.max(s.granted - (mark > 0 and mark or s.settled), 0)
  s.settled = math.min(s.settled + taken, s.granted)
  if charged == 0 then
    s.tokens = math.min(s.limit, s.tokens + taken)
  end
  if rate == 0 then
    if s.rate > 0 and now - s.readAt > s.limit / s.rate then
      s.rate = 0 -- the server has stopped showing a bucket
    end
    return
  end
  s.readAt = now

  local least = math.max(remaining - overlap, -limit)
  if limit ~= s.limit or s.rate == 0 then
    s.tokens = least
  elseif s.tokens > remaining + 1 + rate * took + MARGIN / 2 or status == 429 then
    -- Someone outside the fleet spends from the bucket.
    s.tokens = math.min(s.tokens, remaining)
    s.reserve = math.min(math.max(s.reserve + 1, 8), 16 + 2 * rate)
  else
    -- Good news may be of another worker's bucket, so it is taken slowly.
    s.tokens = math.max(s.tokens, math.min(least, s.tokens + taken))
    s.reserve = s.reserve * 0.99
  end
  s.limit, s.rate = limit, rate
end

local args = {}
for i = 3, #ARGV do
  args[i - 2] = tonumber(ARGV[i])
end
local result = {0, 0, 0, 0}
if ARGV[1] == 'take' then
  result = take(ARGV[2], unpack(args))
else
  report(unpack(args))
end

local flat = {}
for _, field in ipairs(fields) do
  flat[#flat + 1] = field
  flat[#flat + 1] = string.format('%.6f', s[field])
end
redis.call('HSET', KEYS[1], unpack(flat))
local refill = s.rate > 0 and (s.limit - s.tokens) / s.rate or 0
redis.call('EXPIRE', KEYS[1], math.ceil(math.min(math.max(refill, s.pausedUntil - now), 86400)) + IDLE)
return result
