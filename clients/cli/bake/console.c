// `sinew bake` as a person sees it: progress, warnings and a summary.
#include "bake/report.h"
#include "terminal.h"

#include <unistd.h>

typedef struct {
    bool silent, on_terminal, drawn;
    double shown_at;
    int percent;
} progress_display;

// A terminal gets a bar. A log gets a line now and then, so a short bake leaves none.
static bool show_progress(void *context, double share) {
    enum { WIDTH = 30 };
    progress_display *display = context;
    int percent = (int)(share * 100);
    double now = bake_clock();
    if (!display->silent && percent != display->percent &&
        now - display->shown_at > (display->on_terminal ? 0.1 : 2)) {
        if (display->on_terminal)
            fprintf(stderr, "\rBaking [%-*.*s] %3d%%", WIDTH, (int)(share * WIDTH),
                    "##############################", percent);
        else
            fprintf(stderr, "Progress: %d%%\n", percent);
        display->drawn = display->on_terminal;
        display->shown_at = now;
        display->percent = percent;
    }
    return !command_interrupted();
}

static const char *text_at(json_object *object, const char *key) {
    return json_text(json_member(object, key));
}

static double number_at(json_object *object, const char *key) {
    return json_number(json_member(object, key), 0);
}

static void print_warnings(const bake_result *result) {
    for (uint32_t i = 0; i < json_count(result->warnings); i++)
        terminal_line(stderr, "warning: %s", json_text(json_item(result->warnings, i)));
    json_object *clips = json_member(result->report, "clips");
    for (uint32_t c = 0; c < json_count(clips); c++) {
        json_object *warnings = json_member(json_item(clips, c), "warnings");
        for (uint32_t i = 0; i < json_count(warnings); i++)
            terminal_line(stderr, "warning: clip %s: %s", text_at(json_item(clips, c), "name"),
                          json_text(json_item(warnings, i)));
    }
}

static const char *plural(double count) { return count == 1 ? "" : "s"; }

static void print_clip(json_object *clip) {
    json_object *loop = json_member(clip, "loop"), *deepest = json_member(clip, "penetration");
    char looping[128] = "", sinking[256] = "";
    if (loop)
        snprintf(looping, sizeof looping, ", loops (%s end, %.0f cycles, %.2f degrees blended)",
                 text_at(loop, "end"), number_at(loop, "cycles"),
                 number_at(loop, "blended_degrees"));
    if (number_at(deepest, "depth") >= 0.001)
        snprintf(sinking, sizeof sinking, ", penetration %.3f at frame %.0f in %s",
                 number_at(deepest, "depth"), number_at(deepest, "frame"),
                 text_at(deepest, "bone"));
    terminal_line(stdout, "  %s: %.0f frame%s at %.5g fps%s%s", text_at(clip, "name"),
                  number_at(clip, "frames"), plural(number_at(clip, "frames")),
                  number_at(clip, "fps"), looping, sinking);
    json_object *cut = bake_longest_cut(clip);
    if (cut)
        terminal_line(stdout, "    %s cuts %s along %.3f m at frame %.0f; it shows in %.0f frame%s",
                      text_at(cut, "bone"), text_at(cut, "garment"), number_at(cut, "length"),
                      number_at(cut, "frame"), number_at(cut, "frames_showing"),
                      plural(number_at(cut, "frames_showing")));
}

static void print_summary(const bake_options *options, json_object *report, exit_code code) {
    json_object *clips = json_member(report, "clips");
    double chains = number_at(report, "chains"), bones = number_at(report, "bones");
    const char *physics = text_at(report, "physics");
    terminal_line(stdout, "%.0f chain%s, %.0f bone%s%s%s", chains, plural(chains), bones,
                  plural(bones), physics ? ", from " : "", physics ? physics : "");
    for (uint32_t i = 0; i < json_count(clips); i++) print_clip(json_item(clips, i));
    if (code == EXIT_DONE)
        terminal_line(stdout, "Baked %u clip%s into %s in %.2f s", json_count(clips),
                      plural(json_count(clips)), options->output, number_at(report, "seconds"));
    if (options->report) terminal_line(stdout, "Report: %s", options->report);
    if (options->preview) terminal_line(stdout, "Preview: %s", options->preview);
}

static exit_code run_bake(const void *given, sinew_error *error) {
    const bake_options *options = given;
    progress_display display = {options->quiet, isatty(STDERR_FILENO), .shown_at = bake_clock()};
    bake_host host = {.progress = show_progress, .context = &display};
    bake_result result;
    command_catch_signals();
    exit_code code = bake_run(options, &host, &result, error);
    if (display.drawn) fputs("\r\033[K", stderr);
    print_warnings(&result);
    if (!options->quiet && (code == EXIT_DONE || code == EXIT_GATE))
        print_summary(options, result.report, code);
    fflush(stdout);
    bake_result_release(&result);
    return code;
}

const command bake_command = {"bake", "Simulate a character's chains into its clips",
                              &bake_option_table, run_bake};
