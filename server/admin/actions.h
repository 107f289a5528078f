/* A function for each row of actions.c. */
#ifndef CULPRIT_ADMIN_ACTIONS_H
#define CULPRIT_ADMIN_ACTIONS_H

#include "server/admin/admin.h"

/* standing.c */
admin_action action_volunteers, action_trust, action_distrust, action_quarantine, action_release,
    action_revoke, action_rotate, action_invite, action_remove;

/* catalogue.c */
admin_action action_proposals, action_proposal, action_catalogue, action_reject, action_install;

#endif
