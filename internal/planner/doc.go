// Package planner chooses the method for a problem and schedules its tasks, both
// by predicted time. It measures no time itself, so the same problem and costs
// always give the same plan.
package planner
