package fileconv

// SetCores says how many cores convert blocks. With none, each line is converted by itself.
func (f *Converter) SetCores(cores int) {
	if f.cores = cores; cores == 0 {
		f.text.KeepHistory() // Its splitter gives no blocks.
	}
}

// CoresUsed returns how many have converted blocks.
func (f *Converter) CoresUsed() int { return len(f.helpers) }
