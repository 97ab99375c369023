package explore

import (
	"context"
	"errors"

	"github.com/dmxcheck/dmxcheck/model/system"
	"github.com/dmxcheck/dmxcheck/properties"
)

func (p *plan) searchRandomly(context.Context, *system.System, []properties.Property, *Report) error {
	return errors.ErrUnsupported
}
