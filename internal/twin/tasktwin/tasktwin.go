// Package tasktwin converts between kernel.Task and the internal type behind it. It stands apart from
// package twin because package kernel imports that.
package tasktwin

import (
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/kernel"
)

// Task is what stands behind a task.
func Task(t *kernel.Task) *launch.Task { return (*launch.Task)(t) }

// PublicTask is a task as users see it.
func PublicTask(t *launch.Task) *kernel.Task { return (*kernel.Task)(t) }
