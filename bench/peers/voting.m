-- voting-rescind (MAEKAWA = 0) and maekawa-rescind with the default voting sets (MAEKAWA = 1),
-- default options, on a FIFO network. Checks mutex and deadlock.
-- One rule firing per step of docs/verdicts.md. Nodes are numbered from 0.
--
-- FIFO puts a node's RELEASE before its next REQUEST, so a voter knows at most one
-- request per node (asserted). queue[i][j] is its ts, 0 for none: the request voted for
-- if j is the holder, a queued one otherwise.
--
-- A handler sends at most one message to its own node, so handling that message is
-- a call at the handler's end.

const
  N: 3;                             -- at most 7
  ROUNDS: 1;
  REQUESTERS: 3;                    -- the first REQUESTERS nodes may request
  MAEKAWA: 0;
  CAP: 4;                           -- messages per link; overflow is an assertion failure
  MAXCLOCK: REQUESTERS * ROUNDS;    -- only a request raises the largest clock, and by one

  IDLE: 0; WAITING: 1; CRITICAL: 2;
  FREE: REQUESTERS;                 -- nobody holds the vote

  -- Byte i is node i's electorate, a bit per node.
  SETS: MAEKAWA = 0 ? ((1 << N) - 1) * 0x01010101010101 : (N = 2 ? 0x0303 : (N = 3 ? 0x050603 :
        (N = 4 ? 0x0e0d0b07 : (N = 5 ? 0x1a1907170f : (N = 6 ? 0x3c3a3927170f : 0x456231582c160b)))));

  -- Link i * DEGREE + d leads from i to (i + 1 + d) % N. In the 2 by 2 grid, where diagonal
  -- nodes never talk and get no link, it leads to i ^ (d + 1).
  SQUARE: MAEKAWA = 1 & N = 4;
  DEGREE: SQUARE ? 2 : N - 1;

  -- A message is a number from 1 to BASE - 1, (kind * MAXCLOCK + stamp - 1) * MAXCLOCK + ts.
  REQUEST: 0; VOTE: 1; RESCIND: 2; YIELD: 3; RELEASE: 4;
  BASE: 5 * MAXCLOCK * MAXCLOCK + 1;

  -- A link is a number whose lowest BITS bits are its oldest message. Only FIT messages
  -- fit in a number, so a link that is longer goes on in a second one.
  BITS: BASE <= 32 ? 5 : (BASE <= 64 ? 6 : (BASE <= 128 ? 7 : (BASE <= 256 ? 8 :
        (BASE <= 512 ? 9 : (BASE <= 1024 ? 10 : (BASE <= 2048 ? 11 : 13))))));
  FIT: CAP * BITS < 64 ? CAP : 63 / BITS;

type
  Node: 0 .. N - 1;
  Requester: 0 .. REQUESTERS - 1;
  Link: 0 .. N * DEGREE - 1;
  Time: 0 .. MAXCLOCK;

var
  clock: array [Node] of Time;
  ts: array [Requester] of Time;
  phase: array [Requester] of IDLE .. CRITICAL;
  used: array [Requester] of 0 .. ROUNDS;
  votes: array [Requester] of 0 .. (1 << N) - 1;        -- a bit per node
  holder: array [Node] of 0 .. FREE;
  rescinded: array [Node] of boolean;
  queue: array [Node] of array [Requester] of Time;
  net: array [Link] of 0 .. (1 << (BITS * FIT)) - 2;
  more: array [Link] of 0 .. (CAP = FIT ? 0 : (1 << (BITS * (CAP - FIT))) - 2);

procedure send(i, j: Node; kind: REQUEST .. RELEASE; t: Time);
begin
  alias l: i * DEGREE + (SQUARE ? (i ^ j) - 1 : (j + N - 1 - i) % N); c: net[l] + 0;
        m: (kind * MAXCLOCK + clock[i] - 1) * MAXCLOCK + t do
    for k: 0 .. CAP - 1 do
      if k < FIT then
        if (c >> (k * BITS)) = 0 then net[l] := c + (m << (k * BITS)); return; end;
      elsif (more[l] >> ((k - FIT) * BITS)) = 0 then
        more[l] := more[l] + (m << ((k - FIT) * BITS));
        return;
      end;
    end;
    error "link overflow";
  end;
end;

-- The handlers run at i, for a message from j that names the request whose ts is t.

procedure onVote(i: Requester; j: Node; t: Time);
begin
  if t = ts[i] then
    alias v: votes[i] | (1 << j) do
      votes[i] := v;
      if phase[i] = WAITING & (MAEKAWA = 1 ? v = ((SETS >> (8 * i)) & 255) :
           (v & 1) + (v / 2 & 1) + (v / 4 & 1) + (v / 8 & 1) + (v / 16 & 1) + (v / 32 & 1) + v / 64 > N / 2)
      then
        assert "mutex" forall k: Requester do phase[k] != CRITICAL end;
        phase[i] := CRITICAL;
      end;
    end;
  end;
end;

procedure voteAnew(i: Node);
begin
  rescinded[i] := false;
  alias h: holder[i]; q: queue[i] do
    h := FREE;
    for j: Requester do
      if q[j] != 0 & (h = FREE | q[j] < q[h]) then h := j; end;
    end;
    if h = FREE then return; end;
    if h = i then onVote(i, i, q[i]); else send(i, h, VOTE, q[h]); end;
  end;
end;

procedure onRescind(i: Requester; j: Node; t: Time);
begin
  if t = ts[i] & phase[i] = WAITING & ((votes[i] >> j) & 1) = 1 then
    votes[i] := votes[i] - (1 << j);
    if j = i then voteAnew(i); else send(i, j, YIELD, t); end;
  end;
end;

procedure onRequest(i: Node; j: Requester; t: Time);
begin
  alias h: holder[i] + 0; q: queue[i] do
    assert "one request per node" q[j] = 0;
    q[j] := t;
    if h = FREE then
      holder[i] := j;
      if j = i then onVote(i, i, t); else send(i, j, VOTE, t); end;
    elsif !rescinded[i] & t * N + j < q[h] * N + h then
      rescinded[i] := true;
      if h = i then onRescind(i, i, q[i]); else send(i, h, RESCIND, q[h]); end;
    end;
  end;
end;

procedure onRelease(i: Node; j: Requester; t: Time);
begin
  assert "releases a known request" queue[i][j] = t;
  queue[i][j] := 0;
  if holder[i] = j then voteAnew(i); end;
end;

startstate begin
  clear clock; clear ts; clear phase; clear used; clear votes; clear rescinded; clear queue;
  clear net; clear more;
  for i: Node do holder[i] := FREE; end;
end;

-- Request and exit exclude each other, and share a rule because Rumur copies the state per rule.
ruleset i: Requester do
  rule "request or exit" phase[i] = CRITICAL | phase[i] = IDLE & used[i] < ROUNDS ==>
  begin
    alias kind: phase[i] = IDLE ? REQUEST : RELEASE; t: phase[i] = IDLE ? clock[i] + 1 : ts[i] do
      if kind = REQUEST then
        phase[i] := WAITING;
        used[i] := used[i] + 1;
        clock[i] := t;
        ts[i] := t;
      else
        phase[i] := IDLE;
        ts[i] := 0;
        votes[i] := 0;
      end;
      for j: Node do
        if j != i & ((SETS >> (8 * i + j)) & 1) = 1 then send(i, j, kind, t); end;
      end;
      if kind = REQUEST then onRequest(i, i, t); else onRelease(i, i, t); end;
    end;
  end;
end;

ruleset l: Link do
  rule "deliver" net[l] != 0 ==>    -- the oldest message from j reaches i
  begin
    alias j: l / DEGREE; i: SQUARE ? j ^ (l % DEGREE + 1) : (j + 1 + l % DEGREE) % N;
          c: net[l] + 0; m: c % (1 << BITS) - 1;
          t: m % MAXCLOCK + 1; stamp: m / MAXCLOCK % MAXCLOCK + 1 do
      if CAP > FIT & more[l] != 0 then
        net[l] := (c >> BITS) + ((more[l] % (1 << BITS)) << ((FIT - 1) * BITS));
        more[l] := more[l] >> BITS;
      else
        net[l] := c >> BITS;
      end;
      if stamp > clock[i] then clock[i] := stamp; end;
      switch m / (MAXCLOCK * MAXCLOCK)
        case REQUEST: onRequest(i, j, t);
        case VOTE: onVote(i, j, t);
        case RESCIND: onRescind(i, j, t);
        case YIELD: if holder[i] = j & queue[i][j] = t then voteAnew(i); end;
        case RELEASE: onRelease(i, j, t);
      end;
    end;
  end;
end;

-- A rule, since Rumur evaluates a guard once per state and an invariant once per transition.
rule "deadlock"
  forall l: Link do net[l] = 0 end &
  forall i: Requester do phase[i] != CRITICAL end &
  exists i: Requester do phase[i] = WAITING end ==>
begin
  error "deadlock";
end;
