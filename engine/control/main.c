/* The udpmon engine. It is started by the udpmon package, and has no stable interface. */
#include <stdio.h>
#include <stdlib.h>

#include "control/output.h"
#include "control/process.h"
#include "rx/passive.h"
#include "rx/receiver.h"
#include "rx/watch.h"
#include "tx/sender.h"

static const struct {
    const char *verb;
    void (*run)(const struct args *args);
} ROLES[] = {
    {"send", sender_main},
    {"receive", receiver_main},
    {"passive", passive_main},
    {"watch", watch_main},
};

int main(int argc, char **argv)
{
    struct args args;
    args_from_argv(&args, argc, argv);
    /* The word "token=..." stays off the command line, which every user can read. */
    char *secret = getenv("UDPMON_ENGINE_SECRET");
    if (secret && args.count < ARGS_MAX_WORDS)
        args.words[args.count++] = secret;

    for (size_t i = 0; i < sizeof ROLES / sizeof *ROLES; i++) {
        if (args_verb_is(&args, ROLES[i].verb)) {
            process_init((unsigned)args_int(&args, "lifetime-s", 0, 1, INT32_MAX));
            ROLES[i].run(&args);
            output_drain();
            return 0;
        }
    }
    fputs("This program is a part of udpmon. See 'udpmon --help'.\n", stderr);
    return 2;
}
