// Package schedule gives every task a lane and a place in its order, and
// simulates such plans against dynamic schedulers.
//
// [HEFT] builds a few list schedules, plays each under the executor's rule and
// keeps the best. [Simulate] plays a problem under a plan or a dynamic policy,
// with seeded noise. [LowerBound] says what no schedule can beat. All three
// share one model: tasks take the time that their device's costs give, a
// task's output is copied at most once to each memory that reads it, and
// copies queue on the links that they cross. Times are whole nanoseconds and
// ties go by position, so equal inputs give equal results.
package schedule
