// The summary as a page. It has no script, and every text from a file is escaped.
#include "batch/summary.h"

#include "clients/assets/json_tree.h"

#include <math.h>
#include <string.h>

// Penetration, in bone lengths, at which a clip's bar is full.
static const double full_bar = 0.5;

static const char style[] =
    ":root{color-scheme:light dark;--line:#8884;--bad:#d9480f}"
    "body{font:14px/1.45 system-ui,sans-serif;max-width:80rem;margin:2rem auto;padding:0 1rem}"
    "h1{font-size:1.4rem;margin:0}h2{font-size:1.05rem;margin:2rem 0 .3rem}"
    "p{margin:.3rem 0;opacity:.75}table{border-collapse:collapse;width:100%}"
    "td,th{padding:.35rem .6rem;border-bottom:1px solid var(--line);text-align:left;"
    "vertical-align:top}td{overflow-wrap:break-word}th{position:sticky;top:0;background:Canvas}"
    ".n{text-align:right;font-variant-numeric:tabular-nums;white-space:nowrap}"
    ".failed{color:var(--bad);font-weight:600}.failed,.pending{white-space:nowrap}"
    ".bar{background:linear-gradient(to left,#d9480f55 var(--share),#0000 var(--share))}";

static void print_text(FILE *page, const char *text) {
    for (; text && *text; text++) {
        if (strchr("<>&\"'", *text))
            fprintf(page, "&#%d;", *text);
        else
            fputc(*text, page);
    }
}

static void print_member(FILE *page, json_object *object, const char *key) {
    print_text(page, json_text(json_member(object, key)));
}

static void text_cell(FILE *page, json_object *object, const char *key) {
    fputs("<td>", page);
    print_member(page, object, key);
}

static void number_cell(FILE *page, json_object *object, const char *key, int decimals) {
    fputs("<td class=n>", page);
    if (json_is_number(json_member(object, key)))
        fprintf(page, "%.*f", decimals, json_number(json_member(object, key), 0));
}

static bool has_unfinished(const summary_totals *totals) { return totals->done < totals->jobs; }

void summary_page_begin(FILE *page, const char *title, const summary_totals *totals) {
    fprintf(page,
            "<!doctype html>\n<html lang=en><meta charset=utf-8>"
            "<meta name=viewport content=\"width=device-width\"><style>%s</style>\n<title>",
            style);
    print_text(page, title);
    fputs("</title><h1>", page);
    print_text(page, title);
    fprintf(page, "</h1>\n<p>%u jobs: %u done, %u failed, %u not baked yet.</p>\n", totals->jobs,
            totals->done, totals->failed, totals->pending);
    if (has_unfinished(totals))
        fputs("<h2>Jobs without a result</h2><table>"
              "<tr><th class=n>Job<th>Status<th>Input<th>Output<th>Cause\n",
              page);
}

void summary_page_job(FILE *page, json_object *job) {
    fputs("<tr>", page);
    number_cell(page, job, "job", 0);
    fputs(json_member(job, "error") ? "<td class=failed>" : "<td class=pending>", page);
    print_member(page, job, "status");
    text_cell(page, job, "input");
    text_cell(page, job, "output");
    text_cell(page, job, "error");
    fputc('\n', page);
}

void summary_page_begin_clips(FILE *page, const summary_totals *totals) {
    fprintf(page,
            "%s<h2>%u clips, worst first</h2><p>Penetration is in bone lengths; trembling and the "
            "loop's seam are in degrees. A clip links to its preview, if its job has one.</p>\n"
            "<table><tr><th class=n>Rank<th>Clip<th>Output<th class=n>Job<th class=n>Penetration"
            "<th>Bone<th class=n>Frame<th class=n>Trembling<th class=n>Seam<th>Warnings\n",
            has_unfinished(totals) ? "</table>" : "", totals->clips);
}

static void name_cell(FILE *page, json_object *clip) {
    const char *link = json_text(json_member(clip, "preview"));
    fputs("<td>", page);
    if (link) fprintf(page, "<a href=\"%s\">", link); // percent-encoded already
    print_member(page, clip, "name");
    if (link) fputs("</a>", page);
}

void summary_page_clip(FILE *page, uint32_t rank, json_object *clip) {
    json_object *penetration = json_member(clip, "penetration");
    double depth = json_number(json_member(penetration, "depth"), 0);
    fprintf(page, "<tr><td class=n>%u", rank);
    name_cell(page, clip);
    text_cell(page, clip, "output");
    number_cell(page, clip, "job", 0);
    fprintf(page, "<td class=\"n bar\" style=\"--share:%.0f%%\">%.3f",
            100 * fmin(depth / full_bar, 1), depth);
    text_cell(page, penetration, "bone");
    number_cell(page, penetration, "frame", 0);
    number_cell(page, json_member(clip, "trembling"), "degrees", 2);
    number_cell(page, json_member(clip, "loop"), "seam_degrees", 2);
    fputs("<td>", page);
    json_object *warnings = json_member(clip, "warnings");
    for (uint32_t i = 0; i < json_count(warnings); i++) {
        if (i > 0) fputs("<br>", page);
        print_text(page, json_text(json_item(warnings, i)));
    }
    fputc('\n', page);
}

void summary_page_end(FILE *page) { fputs("</table></html>\n", page); }
