// Package faults runs real streamserde processes through a seeded series of faults,
// and checks what comes out against the numbered messages that went in.
//
// The seed fixes the faults, their order and their choices. It cannot fix the
// instant at which each meets the work, so a failure may need several runs to recur.
package faults
