#include "trace/trace-hw_ane.h"
