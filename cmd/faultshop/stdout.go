package main

import "io"

// A checkedWriter keeps the first error in writing, so that a command which prints
// line by line need not check each one. A full disk must not pass for success.
type checkedWriter struct {
	io.Writer
	err error
}

func (c *checkedWriter) Write(p []byte) (n int, err error) {
	if c.err == nil {
		n, c.err = c.Writer.Write(p)
	}
	return n, c.err
}
