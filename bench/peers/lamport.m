-- Lamport's algorithm, default options, on a FIFO network. Checks mutex and deadlock.
-- One rule firing per step of docs/verdicts.md. Nodes are numbered from 0.
--
-- FIFO puts a node's RELEASE before its next REQUEST, so a queue holds at most one
-- request per node (asserted) and is stored as a ts per node, 0 for none.

const
  N: 3;
  ROUNDS: 1;
  REQUESTERS: 3;                    -- the first REQUESTERS nodes may request
  MAXCLOCK: REQUESTERS * ROUNDS;    -- only a request raises the largest clock, and by one

  IDLE: 0; WAITING: 1; CRITICAL: 2;

  -- A message is a digit in base BASE, kind * MAXCLOCK + stamp. A link is a number whose
  -- lowest digit is its oldest message. It holds at most a RELEASE, the next REQUEST and
  -- one REPLY; overflow is a range error.
  REQUEST: 0; REPLY: 1; RELEASE: 2;
  BASE: 3 * MAXCLOCK + 1;
  LIMIT: BASE * BASE * (ROUNDS > 1 ? BASE : 1);

type
  Node: 0 .. N - 1;
  Requester: 0 .. REQUESTERS - 1;
  Link: 0 .. N * (N - 1) - 1;       -- from i to (i + 1 + d) % N is link i * (N - 1) + d

var
  clock: array [Node] of 0 .. MAXCLOCK;
  phase: array [Node] of IDLE .. CRITICAL;
  used: array [Requester] of 0 .. ROUNDS;
  repliers: array [Requester] of 0 .. (1 << N) - 1;     -- a bit per node
  queue: array [Node] of array [Requester] of 0 .. MAXCLOCK;
  net: array [Link] of 0 .. LIMIT - 1;

procedure send(l: Link; m: 1 .. BASE - 1);
begin
  alias c: net[l] + 0 do
    net[l] := c + m * (c = 0 ? 1 : (c < BASE ? BASE : (c < BASE * BASE ? BASE * BASE : LIMIT)));
  end;
end;

startstate begin
  clear clock; clear phase; clear used; clear repliers; clear queue; clear net;
end;

-- Request and exit exclude each other, and share a rule because Rumur copies the state per rule.
ruleset i: Requester do
  rule "request or exit" phase[i] = CRITICAL | phase[i] = IDLE & used[i] < ROUNDS ==>
  begin
    if phase[i] = IDLE then
      phase[i] := WAITING;
      used[i] := used[i] + 1;
      clock[i] := clock[i] + 1;
      queue[i][i] := clock[i];
      for d: 0 .. N - 2 do send(i * (N - 1) + d, REQUEST * MAXCLOCK + clock[i]); end;
    else
      phase[i] := IDLE;
      repliers[i] := 0;
      queue[i][i] := 0;
      for d: 0 .. N - 2 do send(i * (N - 1) + d, RELEASE * MAXCLOCK + clock[i]); end;
    end;
  end;
end;

ruleset l: Link do
  rule "deliver" net[l] != 0 ==>    -- the oldest message from j reaches i
  begin
    alias j: l / (N - 1); i: (j + 1 + l % (N - 1)) % N; c: net[l] + 0;
          kind: (c % BASE - 1) / MAXCLOCK; stamp: (c % BASE - 1) % MAXCLOCK + 1 do
      net[l] := c / BASE;
      if stamp > clock[i] then clock[i] := stamp; end;
      if kind = REQUEST then
        assert "one request per node" queue[i][j] = 0;
        queue[i][j] := stamp;
        send(i * (N - 1) + (j + N - 1 - i) % N, REPLY * MAXCLOCK + clock[i]);
      else
        if kind = REPLY then repliers[i] := repliers[i] | (1 << j); else queue[i][j] := 0; end;
        if phase[i] = WAITING & repliers[i] = (1 << N) - 1 - (1 << i) &
           forall k: Requester do queue[i][k] = 0 | queue[i][i] * N + i <= queue[i][k] * N + k end
        then
          assert "mutex" forall k: Requester do phase[k] != CRITICAL end;
          phase[i] := CRITICAL;
        end;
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
