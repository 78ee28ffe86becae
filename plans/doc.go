// Package plans holds example platform files, for fmmplan's --platform flag
// and for programs that want them built in. Beside them lie small plans and
// a trace, in each version of their formats, which every release must open.
package plans
