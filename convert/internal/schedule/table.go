package schedule

// A Column is one constraint of a Fit, held against each candidate.
type Column struct {
	Note
	// Cells has what about each candidate excludes it, or "". It is nil if none can be.
	Cells []string
}

// Columns returns a column for each filter and each note. It holds them against
// all the candidates of the input, even pools that the pods do not aim at.
func (f *Fit) Columns() (columns []Column) {
	whole := f.Everywhere()
	for i, filter := range f.Filters {
		columns = append(columns, Column{Note{*filter.Source(), filter.Describe()}, whole.cells(i)})
	}
	for _, p := range plugins {
		if p.notes == nil {
			continue
		}
		for _, note := range p.notes(f) {
			columns = append(columns, Column{Note: note})
		}
	}
	return columns
}

func (f *Fit) cells(column int) []string {
	c, filter := f.Candidates, f.Filters[column]
	if c == nil {
		return nil
	}
	cells := make([]string, c.Len())
	for i := range f.admittedBy(f.Filters[:column]).Without(f.admittedBy(f.Filters[:column+1])).Members() {
		cells[i] = "not on one node with the rest" // unless the filter excludes it alone
	}
	for i := range c.All.Without(filter.Admits(c)).Members() {
		cells[i] = filter.WhyNot(c, i)
	}
	return cells
}
