-- Ricart-Agrawala on an unordered network. Checks mutex and deadlock.
-- One rule firing per step of docs/verdicts.md. Nodes are numbered from 0.
--
-- A node cannot request again before everyone has replied, so between i and j
-- there is at most one exchange about a request of i. One number says how far it has
-- got, and stands for the messages in flight, j's deferred set and i's repliers.

const
  N: 3;
  ROUNDS: 1;
  REQUESTERS: 3;                    -- the first REQUESTERS nodes may request
  MAXCLOCK: REQUESTERS * ROUNDS;    -- only a request raises the largest clock, and by one

  IDLE: 0; WAITING: 1; CRITICAL: 2;

  NONE: 0;
  DEFERRED: 1;    -- j has deferred i
  REPLIED: 2;     -- i has j's REPLY
  ASKED: 3;       -- REQUEST in flight; its stamp is i's ts
                  -- ASKED + s: REPLY in flight with stamp s >= 1

type
  Node: 0 .. N - 1;
  Requester: 0 .. REQUESTERS - 1;
  Link: 0 .. REQUESTERS * (N - 1) - 1;    -- from i to (i + 1 + d) % N is link i * (N - 1) + d

var
  clock: array [Node] of 0 .. MAXCLOCK;
  ts: array [Node] of 0 .. MAXCLOCK;
  phase: array [Node] of IDLE .. CRITICAL;
  used: array [Requester] of 0 .. ROUNDS;
  exchange: array [Link] of 0 .. ASKED + MAXCLOCK;

startstate begin
  clear clock; clear ts; clear phase; clear used; clear exchange;
end;

-- Request and exit exclude each other, and share a rule because Rumur copies the state per rule.
ruleset i: Requester do
  rule "request or exit" phase[i] = CRITICAL | phase[i] = IDLE & used[i] < ROUNDS ==>
  begin
    if phase[i] = IDLE then
      phase[i] := WAITING;
      used[i] := used[i] + 1;
      clock[i] := clock[i] + 1;
      ts[i] := clock[i];
      for d: 0 .. N - 2 do exchange[i * (N - 1) + d] := ASKED; end;
    else
      phase[i] := IDLE;
      ts[i] := 0;
      for d: 0 .. N - 2 do exchange[i * (N - 1) + d] := NONE; end;
      for j: Requester do
        if j != i then
          alias x: exchange[j * (N - 1) + (i + N - 1 - j) % N] do
            if x = DEFERRED then x := ASKED + clock[i]; end;
          end;
        end;
      end;
    end;
  end;
end;

ruleset l: Link do
  rule "deliver" exchange[l] >= ASKED ==>
  begin
    alias x: exchange[l]; i: l / (N - 1) do
      if x = ASKED then         -- i's REQUEST reaches j
        alias j: (i + 1 + l % (N - 1)) % N; stamp: ts[i] + 0 do
          if stamp > clock[j] then clock[j] := stamp; end;
          if phase[j] = CRITICAL | phase[j] = WAITING & ts[j] * N + j < stamp * N + i then
            x := DEFERRED;
          else
            x := ASKED + clock[j];
          end;
        end;
      else                      -- j's REPLY reaches i
        if x - ASKED > clock[i] then clock[i] := x - ASKED; end;
        x := REPLIED;
        if forall d: 0 .. N - 2 do exchange[i * (N - 1) + d] = REPLIED end then
          assert "mutex" forall k: Requester do phase[k] != CRITICAL end;
          phase[i] := CRITICAL;
        end;
      end;
    end;
  end;
end;

-- A rule, since Rumur evaluates a guard once per state and an invariant once per transition.
rule "deadlock"
  forall l: Link do exchange[l] < ASKED end &
  forall i: Requester do phase[i] != CRITICAL end &
  exists i: Requester do phase[i] = WAITING end ==>
begin
  error "deadlock";
end;
