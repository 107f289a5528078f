#include "common/base/command.h"
