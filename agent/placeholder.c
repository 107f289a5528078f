#include "agent/commands.h"
