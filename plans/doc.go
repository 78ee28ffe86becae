// Package plans holds example platform files, for fmmplan's --platform flag
// and for programs that want them built in. Beside them lie two small plans and
// a trace in format version 1, and a plan in version 2, which every release must open.
package plans
