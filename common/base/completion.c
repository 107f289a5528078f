/* Completion scripts for bash and zsh. The one for bash needs nothing but bash. */
#include <stdio.h>
#include <string.h>

#include "common/base/buffer.h"
#include "common/base/manual.h"
#include "common/base/text.h"

struct value_kind {
    const char *placeholder;
    const char *bash, *zsh; /* compgen's action, and that of _arguments */
};

static const struct value_kind *kind_of(const char *placeholder)
{
    static const struct value_kind kinds[] = {
        {"FILE", "file", "_files"},
        {"PATH", "file", "_files"},
        {"DIR", "directory", "_files -/"},
        {"COMMAND", "command", "_command_names -e"},
        {"", "none", " "},
    };
    const struct value_kind *kind = kinds;

    while (!text_starts(placeholder ? placeholder : "", kind->placeholder))
        kind++;
    return kind;
}

static void print_bash_command(const struct command *command)
{
    const struct command_option *option;

    printf("    %s)\n        action=%s words='--help", command->name,
           kind_of(command->operands)->bash);
    for (size_t i = 0; (option = command_option_at(command, i)); i++)
        printf(" --%s", option->name);
    printf("'\n        case $before in\n");
    for (size_t i = 0; (option = command_option_at(command, i)); i++)
        if (option->value)
            printf("        --%s) action=%s words= ;;\n", option->name,
                   kind_of(option->value)->bash);
    printf("        esac\n        ;;\n");
}

static void print_bash(const struct program *program)
{
    printf("_%s() {\n", program->name);
    printf("    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}\n"
           "    local action=none words= command=${COMP_WORDS[1]}\n"
           "    # Bash splits --name=value into three words.\n"
           "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
           "    [[ $word == = ]] && word=\n"
           "    ((COMP_CWORD > 1)) || command=\n"
           "    case $command in\n    '') words='--help --version");
    for (size_t i = 0; i < program->command_count; i++)
        printf(" %s", program->commands[i]->name);
    printf("' ;;\n");
    for (size_t i = 0; i < program->command_count; i++)
        print_bash_command(program->commands[i]);
    printf("    esac\n"
           "    if [[ $action == none || ($words && $word == -*) ]]; then\n"
           "        mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
           "    else\n"
           "        compopt -o filenames 2>/dev/null\n"
           "        mapfile -t COMPREPLY < <(compgen -A \"$action\" -- \"$word\")\n"
           "    fi\n}\n");
    printf("complete -F _%s %s\n", program->name, program->name);
}

/* Text within a specification for _arguments. */
static const char *zsh_text(struct arena *arena, const char *text)
{
    struct buffer out = {0};

    for (; *text; text++)
        buffer_printf(&out, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
    return buffer_finish(&out, arena);
}

static void print_zsh_word(struct arena *arena, const char *word)
{
    printf(" \\\n        %s", text_for_shell(arena, STRLIST(word)));
}

static void print_zsh_command(struct arena *arena, const struct command *command)
{
    const struct command_option *option;

    printf("%s)\n    _arguments -S '--help[list the options]'", command->name);
    for (size_t i = 0; (option = command_option_at(command, i)); i++) {
        const char *value = option->value
                                ? arena_printf(arena, ":%s:%s", zsh_text(arena, option->value),
                                               kind_of(option->value)->zsh)
                                : "";

        print_zsh_word(arena, arena_printf(arena, "%s--%s%s[%s]%s", option->repeats ? "*" : "",
                                           option->name, *value ? "=" : "",
                                           zsh_text(arena, option->help), value));
    }
    if (command->operands)
        print_zsh_word(arena, arena_printf(arena, "*:%s:%s", zsh_text(arena, command->operands),
                                           kind_of(command->operands)->zsh));
    printf("\n    ;;\n");
}

static void print_zsh(struct arena *arena, const struct program *program)
{
    printf("#compdef %s\nif ((CURRENT == 2)); then\n    local -a choices\n    set -A choices",
           program->name);
    for (size_t i = 0; i < program->command_count; i++)
        print_zsh_word(arena, arena_printf(arena, "%s:%s", program->commands[i]->name,
                                           program->commands[i]->summary));
    printf("\n    _describe command choices\n    return\nfi\n"
           "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (size_t i = 0; i < program->command_count; i++)
        print_zsh_command(arena, program->commands[i]);
    printf("esac\n");
}

bool completion_print(struct arena *arena, const struct program *program, const char *shell,
                      struct error *error)
{
    if (text_equal(shell, "bash"))
        print_bash(program);
    else if (text_equal(shell, "zsh"))
        print_zsh(arena, program);
    else
        return error_set(error, "--completion needs a shell: bash or zsh");
    return true;
}
