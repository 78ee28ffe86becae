// Package diff compares two schedules, each predicted, measured or simulated,
// and presents the comparison as text, as JSON or as a page with Gantt charts.
package diff
