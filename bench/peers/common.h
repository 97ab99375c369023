/* Shared by the Promela models: parameters, node phases and unrolling macros.
 *
 * Each model is one process with one control state, looping over one d_step per
 * step of docs/verdicts.md. So SPIN stores exactly the same states as dmxcheck; its
 * transition count is one higher, because it counts the initial state.
 * Nodes are numbered from 0, and all loops over nodes are unrolled. */

#ifndef N
#define N 3
#endif
#ifndef ROUNDS
#define ROUNDS 1
#endif
#ifndef REQUESTERS      /* the first REQUESTERS nodes may request */
#define REQUESTERS N
#endif

/* Only a request raises the largest clock, and by one. */
#define MAXCLOCK (REQUESTERS * ROUNDS)

#if N < 2 || N > 7 || REQUESTERS < 1 || REQUESTERS > N || ROUNDS > 15 || MAXCLOCK > 31
#error "need 2 <= N <= 7, 1 <= REQUESTERS <= N, ROUNDS <= 15, REQUESTERS * ROUNDS <= 31"
#endif

#define IDLE     0
#define WAITING  1
#define CRITICAL 2

/* The N * (N - 1) ordered pairs of distinct nodes, numbered densely. */
#define LINKS      (N * (N - 1))
#define LINK(i, j) ((i) * (N - 1) + (j) - ((j) > (i)))

/* IFn(x) is x if node n exists. */
#if N > 2
#define IF2(x) x
#else
#define IF2(x)
#endif
#if N > 3
#define IF3(x) x
#else
#define IF3(x)
#endif
#if N > 4
#define IF4(x) x
#else
#define IF4(x)
#endif
#if N > 5
#define IF5(x) x
#else
#define IF5(x)
#endif
#if N > 6
#define IF6(x) x
#else
#define IF6(x)
#endif

/* F(i) for every node; F(i, j) for every node j; F(i, j) for all distinct i and j. */
#define NODES(F)   F(0) F(1) IF2(F(2)) IF3(F(3)) IF4(F(4)) IF5(F(5)) IF6(F(6))
#define EACH(F, i) F(i, 0) F(i, 1) IF2(F(i, 2)) IF3(F(i, 3)) IF4(F(i, 4)) IF5(F(i, 5)) IF6(F(i, 6))
#define BOTH(F, i, j) F(i, j) F(j, i)
#define PAIRS(F) BOTH(F, 0, 1) \
    IF2(BOTH(F, 0, 2) BOTH(F, 1, 2)) \
    IF3(BOTH(F, 0, 3) BOTH(F, 1, 3) BOTH(F, 2, 3)) \
    IF4(BOTH(F, 0, 4) BOTH(F, 1, 4) BOTH(F, 2, 4) BOTH(F, 3, 4)) \
    IF5(BOTH(F, 0, 5) BOTH(F, 1, 5) BOTH(F, 2, 5) BOTH(F, 3, 5) BOTH(F, 4, 5)) \
    IF6(BOTH(F, 0, 6) BOTH(F, 1, 6) BOTH(F, 2, 6) BOTH(F, 3, 6) BOTH(F, 4, 6) BOTH(F, 5, 6))

#define WHEN(c, s) if :: c -> s :: else fi

/* Request (t, i) is earlier than request (u, j). */
#define EARLIER(t, i, u, j) ((t) < (u) + ((i) < (j)))

#define OBSERVE(i, stamp) node[i].clock = ((stamp) > node[i].clock -> (stamp) : node[i].clock)

#define OR_WAITING(i)  || node[i].phase == WAITING
#define OR_CRITICAL(i) || node[i].phase == CRITICAL
#define SOME_WAITING   (false NODES(OR_WAITING))
#define SOME_CRITICAL  (false NODES(OR_CRITICAL))

/* mutex is checked at the only place that can break it. */
#define ENTER(i) assert(!SOME_CRITICAL); node[i].phase = CRITICAL

/* A model defines request(i), leave(i), PENDING(i, j) and deliver(i, j), then says SYSTEM.
 * The last option is the deadlock check: it adds no transition unless it fails. */
#define REQUEST_STEP(i) \
    :: d_step { i < REQUESTERS && node[i].phase == IDLE && node[i].used < ROUNDS -> request(i) }
#define EXIT_STEP(i)       :: d_step { i < REQUESTERS && node[i].phase == CRITICAL -> leave(i) }
#define DELIVER_STEP(i, j) :: d_step { PENDING(i, j) -> deliver(i, j) }
#define OR_PENDING(i, j)   || PENDING(i, j)
#define SYSTEM active proctype steps() { \
end: do \
    NODES(REQUEST_STEP) NODES(EXIT_STEP) PAIRS(DELIVER_STEP) \
    :: d_step { !(false PAIRS(OR_PENDING)) && !SOME_CRITICAL && SOME_WAITING -> assert(false) } \
    od }
