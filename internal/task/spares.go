package task

// Spares are things to use again. Tasks run one at a time, so it needs none of a sync.Pool's care.
type Spares[T any] []*T

// Get returns a spare, as it was left, or else a new one.
func (s *Spares[T]) Get() *T {
	last := len(*s) - 1
	if last < 0 {
		return new(T)
	}
	spare := (*s)[last]
	*s = (*s)[:last]
	return spare
}

// Put keeps something that is no longer used.
func (s *Spares[T]) Put(spare *T) { *s = append(*s, spare) }
